#include <gtest/gtest.h>

#include <fstream>

#include "onnxlight/weights/checkpoint.h"
#include "tests/weights/engine_folder.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

namespace fs = test::fs;
using core::runtime::Tensor;
using tensors::MakeTensor;

std::string Length(uint64_t size) {
  std::string bytes;
  for (int i = 0; i < 8; ++i) bytes += static_cast<char>(size >> 8 * i);
  return bytes;
}

SafetensorsFile Read(std::string bytes) {
  return SafetensorsFile::FromBytes(utils::ByteSpan(std::move(bytes)), "f.st");
}

SafetensorsFile Read(const std::string& header, const std::string& data) {
  return Read(Length(header.size()) + header + data);
}

std::string Entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return "\"" + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

std::string Written(const std::vector<TensorProto>& all, const SaveOptions& options = {}) {
  utils::StringWriteStream stream;
  WriteSafetensors(all, stream, options);
  return stream.str();
}

TEST(Safetensors, BrokenHeadersNameTheirFault) {
  const std::string a = Entry("a", "U8", "2", "0,2");
  std::string axes = "1";
  for (int i = 0; i < kMaxRank; ++i) axes += ",1";
  const struct {
    std::string members;
    size_t data_size;
    const char* error;
  } cases[] = {
      {a, 1, R"(tensor "a" ends at byte 2 of the data, which has 1; the file is truncated)"},
      {a, 3, "the last 1 bytes belong to no tensor"},
      {"", 3, "the last 3 bytes belong to no tensor"},
      {a + "," + a, 2, R"(tensor "a" appears twice)"},
      {a + "," + Entry("\\u0061", "U8", "1", "2,3"), 3, R"(tensor "a" appears twice)"},
      {a + "," + Entry("b", "U8", "2", "1,3"), 3, R"(tensor "b" overlaps "a")"},
      {a + "," + Entry("b", "U8", "0", "1,1"), 2, R"(tensor "b" overlaps "a")"},
      {a + "," + Entry("b", "U8", "1", "3,4"), 4, R"(tensor "b" follows a hole of 1 bytes)"},
      {Entry("a", "U8", "2", "2,0"), 2, "ends at 0, before its start 2"},
      {Entry("a", "F32", "2", "0,2"), 2, "has 2 bytes, but F32[2] needs 8"},
      {Entry("a", "F4", "3", "0,2"), 2, "does not fill a whole number of bytes"},
      {Entry("a", "F128", "2", "0,2"), 2, R"("a"."dtype" is unknown: "F128")"},
      {Entry("a", "U8", "1,-2", "0,2"), 2, R"("a"."shape"[1] must be an integer from 0 up)"},
      {Entry("a", "U8", "2.0", "0,2"), 2, "must be an integer"},
      {Entry("a", "U8", "[2]", "0,2"), 2, "must be an integer"},
      {Entry("a", "U8", "18446744073709551615", "0,2"), 2, "is too large"},
      {Entry("a", "U8", "4294967296,4294967296", "0,0"), 0, "which is too large"},
      {Entry("a", "U8", axes, "0,1"), 1, "passes the limit of 64 axes"},
      {Entry("a", "U8", "2", "0,2,2"), 2, "has 3 data_offsets, not 2"},
      {Entry("a", "U8", "2", "0,18446744073709551616"), 2, "must be an integer"},
      {Entry("\\u001b[2J", "U8", "2", ""), 2, R"(tensor "\x1b[2J" has 0 data_offsets)"},
      {R"("a":{"dtype":"U8","shape":[]})", 1, R"(has no "data_offsets")"},
      {R"("a":{"shape":[],"shape":[]})", 1, R"("a"."shape" appears twice)"},
      {R"("a":{"shape":2})", 1, "must be a list"},
      {R"("a":null)", 0, R"("a" must be an object)"},
      {R"("__metadata__":{"k":1})", 0, R"("__metadata__"."k" must be a string)"},
      {R"("__metadata__":{"k":"","k":""})", 0, "appears twice"},
      {R"("__metadata__":{},"__metadata__":{})", 0, "appears twice"},
      {R"("__metadata__":[])", 0, "must be an object"},
      {R"("a":{"x":)" + std::string(100000, '['), 0, "nested deeper than 128"},
      {a + ",", 2, "not valid JSON: parse error at line 1, column"},
      {Entry("\xff", "U8", "2", "0,2"), 2, "ill-formed UTF-8"},
      {a + std::string("}\0", 2), 2, "is NUL"},
  };
  for (const auto& item : cases) {
    const std::string data(item.data_size, 'x');
    EXPECT_ERROR(Read("{" + item.members + "}", data), item.error);
    EXPECT_ERROR(Read("{" + item.members + "}", data), "f.st: ");
  }
}

TEST(Safetensors, OtherFilesAreNamed) {
  EXPECT_ERROR(Read(""), "but an empty file");
  EXPECT_ERROR(Read("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull");
  EXPECT_ERROR(Read("<!DOCTYPE html><html>"), "an HTML page");
  EXPECT_ERROR(Read("PK\x03\x04 and so on"), "PyTorch checkpoint");
  EXPECT_ERROR(Read(std::string(100, '\0')), "an unfinished download");
  EXPECT_ERROR(Read("[]", ""), "does not start with {");
  EXPECT_ERROR(Read("\xEF\xBB\xBF{}", ""), "does not start with {");
  EXPECT_ERROR(Read(Length(100'000'000) + "{}"), "only 2 follow; the file is truncated");
  EXPECT_ERROR(Read(Length(100'000'001) + "{}"), "passes the format's limit");
  EXPECT_ERROR(Read(Length(UINT64_MAX) + "{}"), "passes the format's limit");
  const test::TempDir dir;
  EXPECT_ERROR(SafetensorsFile::Open(dir / "none"), "none: cannot open");
  EXPECT_ERROR(SafetensorsFile::Open(dir.path()), "not a regular file");
}

TEST(Safetensors, EveryPrefixIsRefused) {
  const std::string whole = Written(AdderWeights());
  EXPECT_EQ(Read(whole).entries().size(), 2U);
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_ERROR(Read(whole.substr(0, size)), "f.st: ");
  }
}

TEST(Safetensors, TakesWhatTheFormatAllows) {
  const SafetensorsFile file =
      Read(R"( {"b":{"x":[{"dtype":1}],"data_offsets":[1,2],"shape":[],"dtype":"I8"},)" +
               Entry("e", "F64", "3,0", "1,1") + R"(,"__metadata__":null,)" +
               Entry("", "U8", "1", "0,1") + "}\n ",
           "\x01\xfe");
  EXPECT_EQ(file.Get("").Values<uint8_t>()[0], 1);
  EXPECT_EQ(file.Get("b").Describe(), "int8[]");
  EXPECT_EQ(file.Get("b").Values<int8_t>()[0], -2);
  EXPECT_EQ(file.Get("e").Describe(), "double[3,0]");
  EXPECT_ERROR(file.Get("c"), R"(f.st: no tensor "c")");
  EXPECT_TRUE(Read("{}", "").entries().empty());
}

TEST(Safetensors, SharesTheMappingUnlessMisaligned) {
  const test::TempDir dir;
  const double value = 1.5;
  for (size_t padding = 0; padding < 8; ++padding) {
    const std::string header = "{" + Entry("a", "F64", "", "0,8") + "}" + std::string(padding, ' ');
    test::WriteFile(dir / "f", Length(header.size()) + header +
                                   std::string(reinterpret_cast<const char*>(&value), 8));
    Tensor tensor;
    {
      const auto file = SafetensorsFile::Open(dir / "f");
      tensor = file.Get("a");
      EXPECT_EQ(tensor.address() == file.Get("a").address(), header.size() % 8 == 0);
    }
    EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.address()) % 8, 0U);
    EXPECT_EQ(tensor.Values<double>()[0], value);
    EXPECT_ANY_THROW(tensor.mutable_bytes());
  }
}

TEST(Safetensors, ReadsPastFourGigabytes) {
  if (sizeof(size_t) < 8) GTEST_SKIP() << "the address space is too small";
  const test::TempDir dir;
  const std::string header = "{" + Entry("hole", "U8", "5000000000", "0,5000000000") + "," +
                             Entry("last", "U8", "", "5000000000,5000000001") + "}";
  std::ofstream(dir / "f", std::ios::binary)
      .write((Length(header.size()) + header).data(), static_cast<int64_t>(8 + header.size()))
      .seekp(5'000'000'000, std::ios::cur)
      .put(7);
  EXPECT_EQ(SafetensorsFile::Open(dir / "f").Get("last").Values<uint8_t>()[0], 7);
}

TEST(Safetensors, WritesEveryTensorAligned) {
  TensorProto typed;
  typed.set_name("q\"\n\\{");
  typed.set_data_type(TensorProto::INT64);
  typed.add_int64_data(-5);
  SaveOptions options;
  options.metadata = {{"k", "é\"{"}, {"", ""}};
  const SafetensorsFile file =
      Read(Written({Noise("odd", 3), MakeTensor<int16_t>("h", {1}, {9}), typed}, options));
  EXPECT_EQ(file.metadata(), options.metadata);
  EXPECT_EQ(file.Find(typed.name())->offset % 64, 0U);
  EXPECT_EQ(file.Find("h")->offset % 2, 0U);
  EXPECT_EQ(file.Get(typed.name()).Values<int64_t>()[0], -5);
  EXPECT_TRUE(Read(Written({})).entries().empty());
  const std::vector<int64_t> axes(kMaxRank, 1);
  EXPECT_EQ(Read(Written({MakeTensor<int>("x", axes, {1})})).Get("x").rank(), kMaxRank);
}

TEST(Safetensors, AFailedSaveChangesNothing) {
  const test::TempDir dir;
  const fs::path index = dir / "m.safetensors.index.json";
  SaveOptions options;
  options.max_shard_size = 1;
  SaveSafetensors(AdderWeights(), dir / "f");
  SaveShardedSafetensors(AdderWeights(), index, options);
  const auto before = dir.Snapshot();
  TensorProto short_data = Noise("s", 4);
  short_data.set_dims(0, 5);
  TensorProto negative = Noise("n", 4);
  negative.set_dims(0, -4);
  const std::pair<TensorProto, const char*> cases[] = {
      {Noise("a", 1), "appears twice"},
      {Noise("__metadata__", 1), "reserves its name"},
      {Noise("\xff", 1), "not UTF-8"},
      {MakeTensor<std::string>("t", {1}, {"x"}), "no type string"},
      {MakeTensor<int>("q", {2}, {1, 2}, TensorProto::INT4), "no type int4"},
      {MakeTensor<float>("q", {1}, {1}, tensors::kFloat4E2M1), "whole number of bytes"},
      {short_data, "raw_data has 4 bytes"},
      {negative, "negative or too large"},
  };
  for (const auto& item : cases) {
    const std::vector<TensorProto> all = {Noise("a", 8), item.first};
    EXPECT_ERROR(SaveSafetensors(all, dir / "f"), item.second);
    EXPECT_ERROR(SaveShardedSafetensors(all, index, options), item.second);
  }
  EXPECT_ERROR(SaveShardedSafetensors({}, dir / "m.json", options), "must end in");
  options.progress_callback = [](uint64_t done, uint64_t total) {
    if (done == total) throw std::runtime_error("cancelled");
  };
  EXPECT_ERROR(SaveShardedSafetensors(AdderWeights(5), index, options), "cancelled");
  EXPECT_EQ(dir.Snapshot(), before);
}

TEST(Checkpoint, ShardsBySize) {
  const test::TempDir dir;
  SaveOptions options;
  options.max_shard_size = 10;
  const std::vector<TensorProto> all = {Noise("d", 4), Noise("c", 6), Noise("b", 11),
                                        Noise("a", 1)};
  SaveShardedSafetensors(all, dir / "m.safetensors.index.json", options);
  EXPECT_EQ(dir.Names(),
            "m-00001-of-00003.safetensors m-00002-of-00003.safetensors "
            "m-00003-of-00003.safetensors m.safetensors.index.json");
  const auto checkpoint = Checkpoint::Open(dir / "m.safetensors.index.json");
  EXPECT_EQ(checkpoint.files()[0].entries().size(), 2U);
  for (const TensorProto& tensor : all) {
    const Tensor read = checkpoint.Get(tensor.name());
    EXPECT_EQ(std::string(static_cast<const char*>(read.bytes()), read.byte_size()),
              tensor.raw_data());
  }
}

TEST(Checkpoint, TheIndexDecidesBetweenShards) {
  const EngineFolder dir;
  dir.Save("1", {Noise("a", 1), Noise("tied", 2), Noise("forgotten", 3)});
  dir.Save("sub/2", {Noise("b", 1), Noise("tied", 4)});
  const auto open = [&](const std::string& text) {
    test::WriteFile(dir / "i.json", text);
    return Checkpoint::Open(dir / "i.json");
  };
  const auto map = [&](const std::string& members) {
    return open(R"({"weight_map":{)" + members + "}}");
  };
  const Checkpoint checkpoint = map(R"("a":"1","tied":"sub\\2")");
  EXPECT_EQ(checkpoint.tensors().size(), 4U);
  EXPECT_EQ(checkpoint.Get("tied").size(), 4);
  EXPECT_EQ(checkpoint.Get("forgotten").size(), 3);
  EXPECT_ERROR(checkpoint.Get("z"), R"(i.json: no tensor "z")");

  EXPECT_ERROR(map(R"("a":"1","b":"sub/2")"), R"("tied" is in two shards)");
  EXPECT_ERROR(map(R"("b":"1")"), R"(i.json: tensor "b" is not in its shard, "1")");
  EXPECT_ERROR(map(R"("a":"3")"), "/3 is missing");
  EXPECT_ERROR(map(R"("a":"../1")"), "outside");
  EXPECT_ERROR(map(R"("a":"1","a":"1")"), R"("weight_map"."a" appears twice)");
  EXPECT_ERROR(map(R"("a":1)"), "must be a string");
  EXPECT_ERROR(open("{}"), R"(no "weight_map")");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
