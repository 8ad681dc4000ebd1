#include <algorithm>
#include <vector>

#include "onnxlight/wire/error.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using test::Weight;

enum Source : uint8_t { kBytes, kPipe, kFile, kMapping };

// Each option must hold whichever way the bytes come.
class Parsing : public testing::TestWithParam<Source> {
 protected:
  ModelProto Parse(const std::string& bytes, ParseOptions options) {
    bytes_ = bytes;
    ModelProto model;
    test::Trickle pipe(bytes_, 3000);
    if (GetParam() == kBytes) model.ParseFromString(bytes_, options);
    if (GetParam() == kPipe) model.ParseFromStream(pipe, options);
    if (GetParam() < kFile) return model;
    options.file_load_mode = GetParam() == kFile ? FileLoadMode::kFileStream : FileLoadMode::kMmap;
    test::WriteFile(dir_ / "m.onnx", bytes);
    model.ParseFromFile(dir_ / "m.onnx", options);
    std::filesystem::remove(dir_ / "m.onnx");
    return model;
  }
  ModelProto Parse(const ParseOptions& options) {
    return Parse(model_.SerializeAsString(), options);
  }

  const ModelProto model_ = test::ModelWith({1023, 1024, 300000, 0});

 private:
  test::TempDir dir_;
  std::string bytes_;
};

TEST_P(Parsing, NoCopyBorrowsFromTheThresholdUp) {
  EXPECT_FALSE(Weight(Parse({}), 2).raw_data().is_borrowed());
  ModelProto model = Parse(PARSING(o.no_copy = true));
  EXPECT_EQ(model, model_);
  EXPECT_FALSE(Weight(model, 0).raw_data().is_borrowed());
  EXPECT_TRUE(Weight(model, 1).raw_data().is_borrowed());
  EXPECT_EQ(Weight(model, 1).raw_data().owner(), Weight(model, 2).raw_data().owner());
  const TensorProto survivor = Weight(model, 2);
  model = ModelProto();
  EXPECT_EQ(survivor, Weight(model_, 2));
  EXPECT_TRUE(Weight(Parse(PARSING(o.no_copy = true; o.raw_data_threshold = 0)), 0)
                  .raw_data()
                  .is_borrowed());
}

TEST_P(Parsing, SkipRawDataKeepsTheStructure) {
  ModelProto expected = model_;
  Weight(expected, 2).clear_raw_data();
  EXPECT_EQ(Parse(PARSING(o.skip_raw_data = true; o.raw_data_threshold = 1025)), expected);
  Weight(expected, 1).clear_raw_data();
  EXPECT_EQ(Parse(PARSING(o.skip_raw_data = true)), expected);
}

TEST_P(Parsing, CopiesAreAligned) {
  for (const int alignment : {8192, 24, 1, 7, 4097}) {
    ModelProto model = Parse(PARSING(o.alignment = alignment));
    for (const bool is_consolidated : {false, true}) {
      if (is_consolidated) ConsolidateTensorsToBuffer(model, {0, alignment});
      EXPECT_EQ(model, model_);
      for (int i = 0; i < 3; ++i) {
        EXPECT_TRUE(test::IsAligned(Weight(model, i).raw_data().data(), alignment)) << alignment;
      }
    }
  }
  EXPECT_ERROR(Parse(PARSING(o.alignment = -48)), "must be from 0 to 2^30");
}

TEST_P(Parsing, TensorSizeIsLimited) {
  EXPECT_EQ(Parse(PARSING(o.max_tensor_size_bytes = 300000)), model_);
  EXPECT_ERROR(Parse(PARSING(o.max_tensor_size_bytes = 299999)), "max_tensor_size_bytes (299999)");
  ModelProto typed;
  typed.mutable_graph()->add_initializer()->mutable_float_data()->Resize(30000, 1);
  EXPECT_ERROR(Parse(typed.SerializeAsString(), PARSING(o.max_tensor_size_bytes = 119999)),
               "graph.initializer[0].float_data");
}

TEST_P(Parsing, MemoryIsLimited) {
  ModelProto hostile;
  for (int i = 0; i < 50000; ++i) hostile.mutable_graph()->add_initializer();
  const std::string bytes = hostile.SerializeAsString();
  EXPECT_ERROR(Parse(bytes, PARSING(o.max_memory_bytes = 5 << 20)), "max_memory_bytes");
  // The bound that the docs state.
  EXPECT_EQ(Parse(bytes, PARSING(o.max_memory_bytes = 100 * bytes.size() + (2 << 20))), hostile);
  EXPECT_ERROR(Parse(PARSING(o.max_memory_bytes = 200000)), "max_memory_bytes");
}

TEST_P(Parsing, ALargeStringIsHeldOnce) {
  ModelProto model;
  model.set_doc_string(test::Pattern(10 << 20, 1));
  const std::string bytes = model.SerializeAsString();
  EXPECT_TRUE(Parse(bytes, PARSING(o.max_memory_bytes = 13 << 20)) == model);
  EXPECT_ERROR(Parse(bytes, PARSING(o.max_memory_bytes = 9 << 20)), "max_memory_bytes");
}

TEST_P(Parsing, DepthIsLimited) {
  ModelProto deep;
  GraphProto* graph = deep.mutable_graph();
  for (int level = 0; level < 16; ++level) graph = graph->add_node()->add_attribute()->mutable_g();
  *graph->add_initializer() = test::ByteTensor("at depth 50", 100000, 0);
  const ParseOptions defaults;
  EXPECT_EQ(Parse(deep.SerializeAsString(), defaults), deep);
  graph->add_node()->add_attribute();
  EXPECT_ERROR(Parse(deep.SerializeAsString(), defaults), "max_recursion_depth (50)");
  EXPECT_EQ(defaults._recursion_depth, 0);
  EXPECT_EQ(Parse(deep.SerializeAsString(), PARSING(o.max_recursion_depth = 51)), deep);
}

TEST_P(Parsing, TheCallbackSeesEachTensorOnceAndItsResultRunsOnce) {
  int cleanups = 0;
  std::vector<const char*> addresses;
  ModelProto model =
      Parse(PARSING(o.num_threads = 2; o.raw_data_callback = [&](TensorProto& tensor) {
        EXPECT_EQ(tensor, Weight(model_, static_cast<int>(addresses.size())));
        addresses.push_back(tensor.raw_data().data());
        return [&] { ++cleanups; };
      }));
  ASSERT_EQ(addresses.size(), 4U);
  EXPECT_EQ(Weight(model, 2).raw_data().data(), addresses[2]);
  TensorProto holder = Weight(model, 2);
  model.Clear();
  EXPECT_EQ(cleanups, 3);
  holder.Clear();
  EXPECT_EQ(cleanups, 4);
}

TEST_P(Parsing, ProgressRisesToTheTotalAndCanCancel) {
  std::vector<uint64_t> done;
  uint64_t last_total = 0;
  Parse(PARSING(o.progress_callback = [&](uint64_t bytes, uint64_t total) {
    done.push_back(bytes);
    last_total = total;
  }));
  EXPECT_TRUE(std::ranges::is_sorted(done));
  EXPECT_EQ(done.back(), model_.ByteSizeLong());
  EXPECT_EQ(last_total, done.back());
  EXPECT_ERROR(Parse(PARSING(o.progress_callback =
                                 [](uint64_t, uint64_t) { throw std::logic_error("stop"); })),
               "stop");
}

TEST_P(Parsing, ErrorsNameTheCauseTheOffsetAndTheField) {
  std::string bytes = model_.SerializeAsString();
  const size_t place = bytes.find("\x42\x02w2");
  bytes[place] = 0x47;
  try {
    Parse(bytes, {});
    FAIL();
  } catch (const utils::ParseError& error) {
    EXPECT_EQ(error.offset(), place);
    EXPECT_EQ(error.field_path(), "graph.initializer[2].name");
    EXPECT_NE(std::string(error.what()).find("wire type"), std::string::npos);
    EXPECT_EQ(std::string(error.what()).find("m.onnx") != std::string::npos, GetParam() >= kFile);
  }
  for (const size_t size : {1, 1500, 100000}) {
    EXPECT_ERROR(Parse(model_.SerializeAsString().substr(0, size), {}), "truncated");
  }
}

TEST_P(Parsing, ALyingLengthAllocatesNothing) {
  // A graph, an initializer and a payload that each claim some 30 GiB.
  const std::string bytes =
      "\x3A\xFF\xFF\xFF\xFF\x7F\x2A\xF0\xFF\xFF\xFF\x7F\x4A\xE0\xFF\xFF\xFF\x7F" +
      std::string(99, 'x');
  const std::string error =
      test::ErrorOf([&] { Parse(bytes, PARSING(o.max_memory_bytes = 20 << 20)); });
  EXPECT_TRUE(error.find("truncated") != std::string::npos ||
              (sizeof(size_t) == 4 && error.find("address space") != std::string::npos))
      << error;
}

TEST_P(Parsing, TheOrtFormatIsAClearError) {
  EXPECT_ERROR(Parse(PARSING(o.format = SerializeFormat::kOrtFlatbuffers)), "kOrtFlatbuffers");
}

INSTANTIATE_TEST_SUITE_P(, Parsing, testing::Values(kBytes, kPipe, kFile, kMapping));

TEST(ParseOptions, AFailureLeavesTheMessageAsItWas) {
  ModelProto model = test::ModelWith({10});
  EXPECT_ERROR(model.ParseFromString("\x08\x01\x3A\x05", {}), "truncated");
  EXPECT_ERROR(model.ParseFromFile("/no/such/model.onnx"), "/no/such/model.onnx: cannot open");
  EXPECT_EQ(model, test::ModelWith({10}));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
