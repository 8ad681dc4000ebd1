#include "onnxlight/model/sha1.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;
using test::Pattern;
using test::Weight;

class Load : public testing::Test {
 protected:
  Load() { test::WriteFile(dir_ / "m/d", Pattern(10, 9) + Pattern(100, 0)); }

  // A model with one tensor of 100 bytes that has these entries.
  fs::path Write(test::Entries entries) const {
    ModelProto model = expected_;
    Weight(model, 0).clear_raw_data();
    test::Mark(Weight(model, 0), entries);
    test::WriteFile(dir_ / "m/m.onnx", model.SerializeAsString());
    return dir_ / "m/m.onnx";
  }
  fs::path WriteGood() const {
    return Write({{"location", "d"}, {"offset", "10"}, {"length", "100"}});
  }

  const test::TempDir dir_;
  const ModelProto expected_ = test::ModelWith({100});
};

TEST_F(Load, ToleratesHowEntriesAreSpelled) {
  for (const char* location : {"d", "./d", ".\\d", "x/../d", "x\\..//d"}) {
    EXPECT_EQ(
        test::LoadInline(Write({{"offset", " 010\n"}, {"length", ""}, {"location", location}})),
        expected_);
  }
}

TEST_F(Load, RefusesLinksThatLeadOutsideOrNowhere) {
  if (!test::HasLinks()) GTEST_SKIP() << "no symbolic links";
  test::WriteFile(dir_ / "outside/d", Pattern(110, 0));
  fs::create_directory_symlink("../outside", dir_ / "m/link");
  fs::create_symlink("loop", dir_ / "m/loop");
  EXPECT_ERROR(LoadModel(Write({{"location", "link/d"}})), "symbolic link");
  EXPECT_ERROR(LoadModel(Write({{"location", "loop"}})), "cannot resolve");
}

TEST_F(Load, RefusesBadEntriesByName) {
  test::WriteFile(dir_ / "outside/d", Pattern(110, 0));
  const std::pair<std::string, const char*> locations[] = {
      {"", "missing or empty"}, {".", "names a folder"},        {"..\\outside\\d", "outside"},
      {"C:\\d", "absolute"},    {"\\\\host\\d", "absolute"},    {dir_ / "m/d", "absolute"},
      {"e", "is missing"},      {std::string("d\0x", 3), "NUL"}};
  for (const auto& entry : locations)
    EXPECT_ERROR(LoadModel(Write({{"location", entry.first}})), entry.second);
  for (const char* number :
       {"-1", "1e1", "0x0", "1 0", "9223372036854775808", "99999999999999999999"}) {
    EXPECT_ERROR(LoadModel(Write({{"location", "d"}, {"offset", number}})), "external offset");
  }
  EXPECT_ERROR(LoadModel(Write({{"location", "d"}, {"offset", "9223372036854775807"}})),
               "past the end");
  EXPECT_ERROR(LoadModel(Write({{"location", "d"}, {"length", "101"}})), "shape needs 100");
  EXPECT_ERROR(LoadModel(Write({{"location", "d"}, {"offset", "0"}, {"offset", "1"}})), "twice");
  EXPECT_ERROR(LoadModel(Write({{"location", "d"}, {"offset", "11"}})),
               "m.onnx: tensor \"w0\" (uint8[100])");
}

TEST_F(Load, APlaceholderIsNeverReadAsWeights) {
  for (const auto& [content, word] :
       {std::pair{"version https://git-lfs.github.com/spec/v1\n", "Git LFS"},
        {"<!DOCTYPE html>", "HTML"}}) {
    for (const size_t size : {50, 100, 5000}) {
      std::string padded = content;
      padded.resize(size, ' ');
      test::WriteFile(dir_ / "m/d", padded);
      const char* expected = word;
      EXPECT_ERROR(LoadModel(Write({{"location", "d"}})), expected);
    }
  }
}

TEST_F(Load, ALinkToAModelFindsTheDataBesideTheRealFile) {
  if (!test::HasLinks()) GTEST_SKIP() << "no symbolic links";
  fs::create_symlink(WriteGood(), dir_ / "latest.onnx");
  EXPECT_EQ(test::LoadInline(dir_ / "latest.onnx"), expected_);
}

TEST_F(Load, TheOptionsApplyToExternalTensors) {
  const fs::path path = WriteGood();
  EXPECT_TRUE(Weight(LoadModel(path, PARSING(o.no_copy = true)), 0).raw_data().is_borrowed());
  EXPECT_TRUE(test::IsAligned(
      Weight(LoadModel(path, PARSING(o.alignment = 4096)), 0).raw_data().data(), 4096));
  EXPECT_FALSE(Weight(LoadModel(path, PARSING(o.skip_raw_data = true)), 0).has_raw_data());
  EXPECT_FALSE(Weight(LoadModel(path, PARSING(o.load_external_data = false)), 0).has_raw_data());
  EXPECT_ERROR(LoadModel(path, PARSING(o.max_tensor_size_bytes = 99)), "max_tensor_size_bytes");
  int calls = 0;
  LoadModel(path, PARSING(o.raw_data_callback = [&](TensorProto& tensor) {
              EXPECT_EQ(tensor.raw_data(), Pattern(100, 0));
              ++calls;
              return [&] { calls += 10; };
            }));
  EXPECT_EQ(calls, 11);
}

TEST_F(Load, TinyTensorsComeWithTheParse) {
  const auto parse = [](const fs::path& path, int64_t threshold) {
    ModelProto model;
    model.ParseFromFile(path, PARSING(o.tiny_external_data_threshold = threshold));
    return model;
  };
  EXPECT_EQ(parse(WriteGood(), 101), expected_);
  EXPECT_EQ(parse(Write({{"location", "d"}, {"offset", "10"}, {"size", "100"}}), 101), expected_);
  EXPECT_FALSE(Weight(parse(WriteGood(), 100), 0).has_raw_data());
  EXPECT_FALSE(Weight(parse(WriteGood(), -1), 0).has_raw_data());
  EXPECT_FALSE(Weight(parse(Write({{"location", "d"}, {"length", "0"}}), 50), 0).has_raw_data());
}

TEST_F(Load, DataMayComeLaterOrFromMemory) {
  ModelProto parsed;
  parsed.ParseFromFile(WriteGood());
  ModelProto model = parsed;
  InlineExternalData(model);
  EXPECT_EQ(model, parsed);
  EXPECT_ERROR(LoadExternalData(model, dir_.path()), "missing");
  EXPECT_EQ(model, parsed);
  LoadExternalData(model, dir_ / "m");
  EXPECT_EQ(model, LoadModel(dir_ / "m/m.onnx"));

  const utils::ByteSpan archive(test::ReadFile(dir_ / "m/d"));
  LoadExternalData(
      parsed,
      [&](const std::string& location) { return location == "d" ? archive : utils::ByteSpan(); },
      PARSING(o.no_copy = true));
  EXPECT_EQ(parsed, model);
  EXPECT_EQ(Weight(parsed, 0).raw_data().data(), archive.data() + 10);
  EXPECT_ERROR(LoadExternalData(parsed, [](const std::string&) { return utils::ByteSpan(); }),
               "truncated");
}

TEST_F(Load, OverlappingRangesCannotPassTheMemoryLimit) {
  test::WriteFile(dir_ / "m/d", Pattern(200000, 0));
  ModelProto model = test::LongGraph(1);
  for (int i = 0; i < 100; ++i) {
    TensorProto& tensor = *model.mutable_graph()->add_initializer();
    tensor.set_data_type(TensorProto::UINT8);
    tensor.add_dims(100000);
    test::Mark(tensor, {{"location", "d"}, {"offset", std::to_string(i)}});
  }
  EXPECT_ERROR(LoadExternalData(model, dir_ / "m", PARSING(o.max_memory_bytes = 1 << 20)),
               "max_memory_bytes");
  LoadExternalData(model, dir_ / "m", PARSING(o.max_memory_bytes = 1 << 20; o.no_copy = true));
  EXPECT_EQ(Weight(model, 99).raw_data().data(), Weight(model, 0).raw_data().data() + 99);
}

TEST(Sha1, GivesTheDigestsOfFips180) {
  const auto digest = [](const std::string& text) {
    external::Sha1 sha1;
    for (size_t start = 0; start < text.size(); start += 37)
      sha1.Update(std::string_view(text).substr(start, 37));
    return sha1.Finish();
  };
  EXPECT_EQ(digest(""), "da39a3ee5e6b4b0d3255bfef95601890afd80709");
  EXPECT_EQ(digest("abc"), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(digest("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "84983e441c3bd26ebaae4aa1f95129e5e54670f1");
  EXPECT_EQ(digest(std::string(1000000, 'a')), "34aa973cd4c4daa4f61eeb2bdbad27316534016f");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
