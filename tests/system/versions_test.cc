// A load gives one version of a model, whatever is saved meanwhile.
#include <atomic>
#include <thread>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;

// The parameter is the number of data files.
class Versions : public testing::TestWithParam<int> {
 protected:
  Versions() { Save(0); }

  // All versions have the same sizes, so that a mix would load. The first payload is inline.
  static ModelProto Version(unsigned number) {
    ModelProto model = test::ModelWith({10}, number);
    for (int i = 0; i < GetParam(); ++i) {
      *model.mutable_graph()->add_initializer() = test::ByteTensor("t", 100, number + i);
    }
    model.set_model_version(number);
    return model;
  }
  void Save(unsigned number) const {
    SaveModel(Version(number), path_, SAVING(o.max_external_file_size = 1), "d");
  }
  static bool IsWhole(ModelProto model) {
    InlineExternalData(model);
    return model == Version(static_cast<unsigned>(model.model_version()));
  }
  // Saves another version whenever a file or the data has been read, `times` in all.
  ParseOptions SavingMeanwhile(unsigned times) {
    ParseOptions options;
    options.progress_callback = [this, times](uint64_t done, uint64_t total) {
      if (done == total && saves_ < times) Save(++saves_);
    };
    return options;
  }

  const test::TempDir dir_;
  const test::Path path_ = dir_ / "m.onnx";
  unsigned saves_ = 0;
};

TEST_P(Versions, ASaveBetweenTheModelAndItsDataGivesTheNewModel) {
  for (const bool mapped : {false, true}) {
    ParseOptions options = SavingMeanwhile(saves_ + 1);
    options.no_copy = mapped;
    const ModelProto model = LoadModel(path_, options);
    EXPECT_EQ(model.model_version(), saves_);
    EXPECT_TRUE(IsWhole(model));
  }
}

TEST_P(Versions, ALoadEndsEvenIfASaveFallsIntoEveryAttempt) {
  EXPECT_TRUE(IsWhole(LoadModel(path_, SavingMeanwhile(100))));
  EXPECT_LT(saves_, 20U);
}

TEST_P(Versions, TinyTensorsAndDataThatIsLoadedLaterAreOfTheSameVersion) {
  ParseOptions options = SavingMeanwhile(1);
  options.tiny_external_data_threshold = 1000;
  ModelProto model;
  model.ParseFromFile(path_, options);
  EXPECT_TRUE(IsWhole(model));

  model.ParseFromFile(path_, SavingMeanwhile(2));
  ModelProto too_late = model;
  LoadExternalData(model, dir_.path());
  EXPECT_TRUE(IsWhole(model));
  // A clock that is coarse and a reused inode could make the next version look like this one.
  const auto held = wire::os::File::OpenRegular(path_);
  const auto held_data = wire::os::File::OpenRegular(dir_ / "d");
  Save(3);
  EXPECT_ERROR(LoadExternalData(too_late, dir_.path()), "cannot be trusted");
}

TEST_P(Versions, ReadOneVersionRepeatsAReaderThatASaveOverlapped) {
  std::vector<int64_t> seen;
  ReadOneVersion(path_, [&] {
    seen.push_back(LoadModel(path_).model_version());
    if (seen.size() == 1) Save(1);
  });
  EXPECT_EQ(seen, (std::vector<int64_t>{0, 1}));
}

TEST_P(Versions, LoadsAndTwoSaversRunSideBySide) {
  const bool has_link = test::HasLinks();
  if (has_link) fs::create_symlink("m.onnx", dir_ / "link");
  std::atomic<int> saving{2};
  const auto keep_saving = [&](unsigned first) {
    for (unsigned i = 0; i < 25; ++i) EXPECT_ERROR(Save(first + i), "no error");
    --saving;
  };
  const std::jthread first(keep_saving, 1);
  const std::jthread second(keep_saving, 100);
  for (int load = 0; saving != 0; ++load) {
    EXPECT_ERROR(EXPECT_TRUE(IsWhole(LoadModel(has_link && load % 2 != 0 ? dir_ / "link" : path_))),
                 "no error");
  }
  EXPECT_TRUE(IsWhole(LoadModel(path_)));
  EXPECT_EQ(dir_.Snapshot().size(), GetParam() + (has_link ? 2U : 1U)) << dir_.Names();
}

INSTANTIATE_TEST_SUITE_P(, Versions, testing::Values(1, 20));

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
