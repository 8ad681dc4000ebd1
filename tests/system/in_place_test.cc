// Saves that write into the files themselves.
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;
namespace os = wire::os;

class InPlace : public testing::Test {
 protected:
  InPlace() { SaveModel(old_, path_, SAVING(o.raw_data_threshold = 80000), "d"); }

  const test::TempDir dir_;
  const fs::path path_ = dir_ / "m.onnx";
  // One payload in each file, both large enough to be mapped.
  const ModelProto old_ = test::ModelWith({70000, 90000}, 0);
  const ModelProto new_ = test::ModelWith({100, 200}, 5);
  const SerializeOptions in_place_ = SAVING(o.in_place = true);
};

TEST_F(InPlace, KeepsTheFilesAndGivesTheBytesOfAnOrdinarySave) {
  const test::TempDir other;
  fs::create_hard_link(path_, other / "m.onnx");
  fs::create_hard_link(dir_ / "d", other / "d");
  const SerializeOptions aligned = SAVING(o.alignment = 4096);
  SaveModel(new_, path_, SAVING(o = aligned; o.in_place = true), "d");
  EXPECT_TRUE(other.Snapshot() == dir_.Snapshot());
  SaveModel(new_, path_, aligned, "d");
  EXPECT_TRUE(other.Snapshot() == dir_.Snapshot());
}

TEST_F(InPlace, AModelThatIsMappedFromTheFilesKeepsItsBytes) {
  ModelProto model = LoadModel(path_, PARSING(o.no_copy = true));
  ASSERT_TRUE(test::Weight(model, 0).raw_data().is_borrowed());
  if (!os::CanOverwriteMappedFiles()) {
    const auto before = dir_.Snapshot();
    EXPECT_ERROR(SaveModel(new_, path_, in_place_, "d"), "it is mapped");
    EXPECT_TRUE(dir_.Snapshot() == before);
    return;
  }
  SaveModel(model, path_, in_place_, "d");
  EXPECT_EQ(test::LoadInline(path_), old_);
  SaveModel(new_, path_, in_place_, "d");
  InlineExternalData(model);
  EXPECT_TRUE(model == old_);
}

TEST_F(InPlace, ACancelledSaveRestoresEverything) {
  const auto before = dir_.Snapshot();
  for (const char* location : {"", "d", "sub/new"}) {
    const auto cancel = [](uint64_t, uint64_t) { throw std::runtime_error("cancelled"); };
    EXPECT_ERROR(
        SaveModel(new_, path_, SAVING(o = in_place_; o.progress_callback = cancel), location),
        "cancelled");
    EXPECT_TRUE(dir_.Snapshot() == before) << location;
  }
}

TEST_F(InPlace, MakesFilesThatAreMissingAndWritesThroughNoLink) {
  SaveModel(new_, dir_ / "new.onnx", in_place_, "sub/new");
  EXPECT_EQ(test::LoadInline(dir_ / "new.onnx"), new_);
  if (!test::HasLinks()) return;
  fs::create_symlink(path_, dir_ / "link");
  EXPECT_ERROR(SaveModel(new_, dir_ / "link", in_place_), "it is a link");
  EXPECT_EQ(test::LoadInline(path_), old_);
}

TEST_F(InPlace, ALoadThatItOverlapsStartsAgain) {
  const ModelProto alike = test::ModelWith({70000, 90000}, 9);
  // So that the save shows, however coarse the clock of the file system.
  fs::last_write_time(path_, fs::file_time_type::clock::now() - std::chrono::hours(1));
  bool saved = false;
  const auto save_once = [&](uint64_t done, uint64_t total) {
    if (done != total || std::exchange(saved, true)) return;
    SaveModel(alike, path_, SAVING(o = in_place_; o.raw_data_threshold = 80000), "d");
  };
  EXPECT_TRUE(test::LoadInline(path_, PARSING(o.progress_callback = save_once)) == alike);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
