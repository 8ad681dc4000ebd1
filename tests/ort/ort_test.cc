// The options and entry points for .ort files, and damaged ones. The Python tests beside this hold
// the files against onnxruntime.
#include "onnxlight/ort/ort.h"

#include <random>

#include "onnxlight/text/text_format.h"
#include "onnxlight/wire/error.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using test::Weight;

constexpr auto kOrt = SerializeFormat::kOrtFlatbuffers;

// It has each kind of table, and a uint8 initializer of each size.
ModelProto Sample(std::initializer_list<size_t> sizes) {
  ModelProto model;
  text::Merge(R"(
    ir_version: 8  producer_name: "test"  model_version: 3  doc_string: "about"
    opset_import { domain: "" version: 13 }  opset_import { domain: "com.microsoft" version: 1 }
    metadata_props { key: "k" value: "v" }
    graph {
      name: "main_graph"  doc_string: "more"
      node {
        input: "c"  output: "y"  name: "choose"  op_type: "If"
        attribute { name: "then_branch" type: GRAPH g {
          name: "then_branch"
          node { input: "x" output: "a" op_type: "LeakyRelu"
                 attribute { name: "alpha" type: FLOAT f: -0.0 } }
          output { name: "a" type { tensor_type { elem_type: 1 } } } } }
        attribute { name: "else_branch" type: GRAPH g {
          name: "else_branch"
          node { input: "x" output: "b" op_type: "Transpose"
                 attribute { name: "perm" type: INTS ints: [1, 0, 2] } }
          output { name: "b" type { tensor_type { elem_type: 1 } } } } }
      }
      input { name: "c" type { tensor_type { elem_type: 9 shape {} } } }
      input { name: "x" doc_string: "pixels" type { denotation: "IMAGE" tensor_type { elem_type: 1
        shape { dim { dim_param: "n" denotation: "DATA_BATCH" } dim { dim_value: 0 } dim {} } } } }
      input { name: "m" type { sequence_type { elem_type { map_type {
        key_type: 8 value_type { tensor_type { elem_type: 1 } } } } } } }
      output { name: "y" type { tensor_type { elem_type: 1 } } }
      sparse_initializer {
        dims: 9
        values { name: "sparse" dims: 1 data_type: 2 raw_data: "v" }
        indices { dims: 1 data_type: 7 raw_data: "\1\0\0\0\0\0\0\0" } }
    })",
              model);
  GraphProto& graph = *model.mutable_graph();
  for (const size_t size : sizes) {
    const int index = graph.initializer_size();
    *graph.add_initializer() = test::ByteTensor("w" + std::to_string(index), size, index);
  }
  *graph.add_initializer() =
      tensors::MakeTensor<std::string>("words", {2}, {"", std::string("a\0b", 3)});
  return model;
}

std::string Bytes(const ModelProto& model, const SerializeOptions& options = {}) {
  std::string bytes;
  EXPECT_TRUE(ort::Serialize(model, &bytes, options));
  return bytes;
}

bool IsInside(const utils::ByteSpan& payload, std::string_view bytes) {
  return std::less_equal()(bytes.data(), payload.data()) &&
         std::less()(payload.data(), bytes.data() + bytes.size());
}

TEST(Ort, KeepsAllThatTheFormatHolds) {
  const ModelProto model = Sample({0, 5, 2000, 5000, 70000});
  EXPECT_EQ(ort::Parse(Bytes(model)).DebugString(), model.DebugString());
  EXPECT_TRUE(ort::Parse(Bytes(model)) == model);
}

TEST(Ort, EveryEntryPointGivesTheSame) {
  ort::RegisterFormat();
  const test::TempDir dir;
  const ModelProto model = Sample({5, 3 << 20, 5000});
  const std::string bytes = Bytes(model);
  EXPECT_TRUE(ort::IsOrt(bytes));
  EXPECT_FALSE(ort::IsOrt(model.SerializeAsString()));
  for (const int threads : {1, 3}) {
    const auto saving = SAVING(o.format = kOrt; o.num_threads = threads);
    utils::StringWriteStream stream;
    EXPECT_TRUE(model.SerializeToStream(stream, saving));
    EXPECT_TRUE(stream.str() == bytes);
    EXPECT_TRUE(model.SerializeToFile(dir / "a", saving));
    EXPECT_TRUE(SaveModel(model, dir / "b", saving));
    EXPECT_TRUE(ort::Save(model, dir / "c"));
    for (const auto& [name, content] : dir.Snapshot()) EXPECT_TRUE(content == bytes) << name;

    for (const auto mode : {FileLoadMode::kAuto, FileLoadMode::kMmap, FileLoadMode::kFileStream}) {
      const auto parsing =
          PARSING(o.format = kOrt; o.num_threads = threads; o.file_load_mode = mode);
      ModelProto read;
      read.ParseFromFile(dir / "a", parsing);
      EXPECT_TRUE(read == model);
      EXPECT_TRUE(LoadModel(dir / "a", parsing) == model);
    }
  }
  test::Trickle pipe(bytes, 1000);
  ModelProto read;
  read.ParseFromStream(pipe, PARSING(o.format = kOrt));
  EXPECT_TRUE(read == model);
  EXPECT_TRUE(ort::Load(dir / "c") == model);
}

TEST(Ort, NoCopyBorrowsTheWeights) {
  const ModelProto model = Sample({5, 2000, 5000});
  const auto no_copy = PARSING(o.no_copy = true);
  for (const size_t shift : {0, 1, 4}) {
    const std::string padded = std::string(shift, ' ') + Bytes(model);
    const std::string_view bytes = std::string_view(padded).substr(shift);
    const ModelProto borrowing = ort::Parse(bytes, no_copy);
    EXPECT_TRUE(borrowing == model);
    EXPECT_FALSE(IsInside(Weight(borrowing, 0).raw_data(), bytes));
    EXPECT_TRUE(IsInside(Weight(borrowing, 1).raw_data(), bytes));
    EXPECT_TRUE(IsInside(Weight(borrowing, 2).raw_data(), bytes));
    EXPECT_FALSE(IsInside(Weight(ort::Parse(bytes), 2).raw_data(), bytes));
  }
  const test::TempDir dir;
  ort::Save(model, dir / "m.ort");
  const ModelProto mapped = ort::Load(dir / "m.ort", no_copy);
  EXPECT_TRUE(Weight(mapped, 2).raw_data().is_borrowed());
  EXPECT_TRUE(test::IsAligned(Weight(mapped, 1).raw_data().data(), 16));
  EXPECT_TRUE(test::IsAligned(Weight(mapped, 2).raw_data().data(), 64));
  ort::Save(mapped, dir / "m.ort", SAVING(o.inline_alignment = 4096));
  EXPECT_TRUE(mapped == model);
  const ModelProto paged = ort::Load(dir / "m.ort", no_copy);
  EXPECT_TRUE(paged == model);
  EXPECT_TRUE(test::IsAligned(Weight(paged, 1).raw_data().data(), 4096));
}

TEST(Ort, ParseOptionsApply) {
  const std::string bytes = Bytes(Sample({5, 500000}));
  const ModelProto skipped = ort::Parse(bytes, PARSING(o.skip_raw_data = true));
  EXPECT_EQ(Weight(skipped, 0).raw_data().size(), 5U);
  EXPECT_FALSE(Weight(skipped, 1).has_raw_data());
  EXPECT_ERROR(Bytes(skipped), "\"w1\" (uint8[500000]): its data was skipped");
  EXPECT_TRUE(test::IsAligned(
      Weight(ort::Parse(bytes, PARSING(o.alignment = 8192)), 1).raw_data().data(), 8192));
  EXPECT_ERROR(ort::Parse(bytes, PARSING(o.max_tensor_size_bytes = 499999)),
               "in graph.initializer[1].raw_data");
  EXPECT_ERROR(ort::Parse(bytes, PARSING(o.max_memory_bytes = 400000)), "max_memory_bytes");
  EXPECT_ERROR(ort::Parse(bytes, PARSING(o.max_memory_bytes = 2000; o.no_copy = true)),
               "max_memory_bytes");
  EXPECT_ERROR(ort::Parse(bytes, PARSING(o.max_memory_bytes = 400000; o.no_copy = true)),
               "no error");
  EXPECT_ERROR(ort::Parse(bytes, PARSING(o.max_recursion_depth = 5)), "max_recursion_depth (5)");

  int holds = 0;
  uint64_t done = 0;
  ParseOptions options;
  options.progress_callback = [&](uint64_t now, uint64_t /*total*/) { done = now; };
  options.raw_data_callback = [&](TensorProto& /*tensor*/) -> std::function<void()> {
    ++holds;
    return [&] { --holds; };
  };
  ModelProto model = ort::Parse(bytes, options);
  EXPECT_EQ(done, bytes.size());
  EXPECT_EQ(holds, 4);
  model = ModelProto();
  EXPECT_EQ(holds, 0);
}

TEST(Ort, SerializeOptionsApply) {
  const test::TempDir dir;
  const ModelProto model = Sample({5, 5000});
  const int64_t size = std::ssize(Bytes(model));
  EXPECT_FALSE(ort::Save(model, dir / "m.ort", SAVING(o.max_serialized_size_bytes = size - 1)));
  SerializeOptions cancelling;
  cancelling.progress_callback = [](uint64_t, uint64_t) { throw std::runtime_error("stop"); };
  EXPECT_ERROR(ort::Save(model, dir / "m.ort", cancelling), "stop");
  EXPECT_ERROR(SaveModel(model, dir / "m.ort", SAVING(o.format = kOrt), "data"),
               "m.ort: the .ort format has no external data");
  EXPECT_EQ(dir.Names(), "");
  EXPECT_TRUE(ort::Save(model, dir / "m.ort", SAVING(o.max_serialized_size_bytes = size)));

  const ModelProto skipped = ort::Parse(Bytes(model, SAVING(o.skip_raw_data = true)));
  EXPECT_TRUE(Weight(skipped, 0).has_raw_data());
  EXPECT_FALSE(Weight(skipped, 1).has_raw_data());

  SerializeOptions filling;
  filling.raw_data_callback = [](TensorProto& tensor, uint8_t* buffer, size_t room, bool asks) {
    if (!asks) std::fill_n(buffer, room, 7);
    return std::ssize(tensor.raw_data());
  };
  EXPECT_EQ(Weight(ort::Parse(Bytes(model, filling)), 1).raw_data(), std::string(5000, 7));
  EXPECT_TRUE(model == Sample({5, 5000}));
}

TEST(Ort, ExternalDataMovesIn) {
  const test::TempDir dir;
  const ModelProto model = Sample({5, 5000});
  SaveModel(model, dir / "m.onnx", {}, "data");
  ModelProto unloaded;
  unloaded.ParseFromFile(dir / "m.onnx");
  ort::Save(unloaded, dir / "m.ort");
  EXPECT_TRUE(ort::Load(dir / "m.ort") == model);
  EXPECT_TRUE(Bytes(LoadModel(dir / "m.onnx")) == Bytes(model));
  EXPECT_ERROR(Bytes(unloaded), "its external data is not loaded");
}

TEST(Ort, OnlyAModelFits) {
  ort::RegisterFormat();
  std::string bytes = Bytes(Sample({}));
  TensorProto tensor;
  EXPECT_ERROR(tensor.ParseFromString(bytes, PARSING(o.format = kOrt)), "not onnx.TensorProto");
  EXPECT_ERROR(tensor.SerializeToString(&bytes, SAVING(o.format = kOrt)), "not onnx.TensorProto");
  EXPECT_ERROR(Bytes(ModelProto()), "no graph");
  EXPECT_ERROR(ort::Parse(Sample({}).SerializeAsString()), "not in the .ort format");
}

TEST(Ort, EveryCutIsAnError) {
  for (const size_t size : {5, 4100}) {
    const ModelProto model = Sample({size});
    const std::string bytes = Bytes(model);
    // A structure ends with the version, its terminator, and two bytes of padding.
    const size_t padding = size == 5 ? 2 : 0;
    for (size_t length = 0; length < bytes.size() - padding; ++length) {
      // Exactly as long, so that a sanitizer sees a read past the end.
      const std::vector<char> cut(bytes.data(), bytes.data() + length);
      EXPECT_ERROR(ort::Parse({cut.data(), length}), "truncated") << length;
    }
  }
}

TEST(Ort, DamageIsAnErrorOrAModel) {
  const std::string bytes = Bytes(Sample({5}));
  std::mt19937 random(1);
  int refused = 0;
  int rewritten = 0;
  for (int round = 0; round < 4000; ++round) {
    std::string damaged = bytes;
    for (int i = 0; i <= round % 3; ++i) {
      char& byte = damaged[random() % damaged.size()];
      byte = static_cast<char>(byte ^ 1 << random() % 8);
    }
    ModelProto model;
    try {
      model = ort::Parse(damaged);
    } catch (const utils::ParseError&) {
      ++refused;
      continue;
    }
    std::string again;
    if (test::ErrorOf([&] { ort::Serialize(model, &again); }) != "no error") continue;
    EXPECT_EQ(ort::Parse(again).graph().node_size(), model.graph().node_size());
    ++rewritten;
  }
  EXPECT_GT(refused, 1000);
  EXPECT_GT(rewritten, 100);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
