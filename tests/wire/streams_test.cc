#include "onnxlight/wire/error.h"
#include "onnxlight/wire/varint.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;

ModelProto Mixed() {
  ModelProto model = test::ModelWith({70000, 10, 3 << 20, 65536});
  model.MergeFrom(test::LongGraph(5000));
  model.set_doc_string(test::Pattern(400000, 1));
  TensorProto& typed = *model.mutable_graph()->add_initializer();
  for (int64_t i = 0; i < 100000; ++i) {
    typed.add_int64_data((i % 2 != 0 ? -1 : 1) * ((int64_t{1} << i % 63) - i % 3));
    typed.add_int32_data(static_cast<int32_t>(typed.int64_data(static_cast<int>(i))));
    typed.add_uint64_data(static_cast<uint64_t>(i * i >> i / 32 % 32));
  }
  return model;
}

TEST(Streams, FileWritersAreAllOrNothing) {
  const test::TempDir dir;
  const ModelProto model = Mixed();
  test::WriteFile(dir / "m", "old");
  fs::permissions(dir / "m", fs::perms::owner_read | fs::perms::owner_write);
  const fs::perms rights = fs::status(dir / "m").permissions();
  {
    utils::FileWriteStream abandoned(dir / "m");
    model.SerializeToStream(abandoned);
  }
  EXPECT_EQ(dir.Snapshot(), (std::map<std::string, std::string>{{"m", "old"}}));
  utils::MmapFileWriteStream stream(dir / "m");
  stream.Write("head", 4);
  model.SerializeToStream(stream, SAVING(o.num_threads = 2));
  stream.Write("tail", 4);
  stream.Close();
  EXPECT_TRUE(test::ReadFile(dir / "m") == "head" + model.SerializeAsString() + "tail");
  EXPECT_EQ(fs::status(dir / "m").permissions(), rights);
  EXPECT_ERROR(model.SerializeToFile(dir.path()), "folder");
  EXPECT_ERROR(model.SerializeToFile(dir / "missing/m"), "missing/m: cannot create");
}

TEST(Streams, ParsingStartsWhereTheStreamIs) {
  const test::TempDir dir;
  const ModelProto model = Mixed();
  test::WriteFile(dir / "m", "head" + model.SerializeAsString());
  utils::FileStream file(dir / "m");
  utils::MmapFileStream mapped(dir / "m");
  for (utils::BinaryStream* stream : std::initializer_list<utils::BinaryStream*>{&file, &mapped}) {
    char head[4];
    ASSERT_EQ(stream->Read(head, 4), 4U);
    ModelProto read;
    read.ParseFromStream(*stream);
    EXPECT_TRUE(read == model);
    EXPECT_EQ(stream->remaining(), 0U);
  }
}

TEST(Streams, APayloadOver4GiBIsReadOrRefusedByTheAddressSpace) {
  const test::TempDir dir;
  constexpr uint64_t kSize = (uint64_t{4} << 30) + 5;
  std::string head = "\x4A";
  wire::AppendVarint(head, kSize);
  test::WriteFile(dir / "t", head);
  wire::os::File::OpenToUpdate(dir / "t").WriteAt(head.size() + kSize, "\x42\x01w", 3);
  TensorProto tensor;
  tensor.ParseFromFile(dir / "t", PARSING(o.skip_raw_data = true));
  EXPECT_EQ(tensor.name(), "w");
  if (sizeof(size_t) == 4) {
    EXPECT_ERROR(tensor.ParseFromFile(dir / "t"), "too large for this address space");
    EXPECT_ERROR(tensor.ParseFromFile(dir / "t", PARSING(o.no_copy = true)),
                 "too large for this address space");
    return;
  }
  tensor.ParseFromFile(dir / "t", PARSING(o.no_copy = true));
  EXPECT_EQ(tensor.raw_data().size(), kSize);
  EXPECT_EQ(tensor.ByteSizeLong(), wire::os::Stat(dir / "t").size);
}

TEST(Errors, TextFromAModelStaysText) {
  EXPECT_EQ(utils::Printable("a\x1B[31m\xC3\xA9\xFF\xC2\x9B\xE2\x80\xAE"),
            "a\\x1b[31m\xC3\xA9\\xff\\xc2\\x9b\\xe2\\x80\\xae");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
