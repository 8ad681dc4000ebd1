#include <cstring>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/reflection.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

namespace fs = std::filesystem;
using test::EntryOf;
using test::LoadInline;
using test::Weight;

class Save : public testing::Test {
 protected:
  Save() { SaveModel(original_, path_, {}, "d"); }

  ModelProto Parsed() const { return LoadModel(path_, PARSING(o.load_external_data = false)); }
  uint64_t InodeOfData() const { return wire::os::Stat(dir_ / "d").inode; }
  static std::string Place(const ModelProto& model, int index) {
    return EntryOf(Weight(model, index), "location") + "@" +
           EntryOf(Weight(model, index), "offset");
  }

  const test::TempDir dir_;
  const test::TempDir other_;
  const test::Path path_ = dir_ / "m.onnx";
  const ModelProto original_ = test::ModelWith({100, 63, 70000, 200});
};

TEST_F(Save, MovesPayloadsFromTheThresholdUpAndChangesNothingInMemory) {
  EXPECT_EQ(original_, test::ModelWith({100, 63, 70000, 200}));
  const ModelProto parsed = Parsed();
  EXPECT_EQ(Place(parsed, 0) + Place(parsed, 1) + Place(parsed, 2), "d@0absent@absentd@100");
  EXPECT_EQ(LoadInline(path_), original_);
}

TEST_F(Save, FindsTensorsAnywhere) {
  const ModelProto model = test::ModelWithTensorsEverywhere(100);
  SaveModel(model, other_ / "m", {}, "sub\\folder/d");
  EXPECT_EQ(fs::file_size(other_ / "sub/folder/d"), 1100U);
  EXPECT_EQ(LoadInline(other_ / "m"), model);
}

TEST_F(Save, OverTheModelJustLoadedGivesTheSameFiles) {
  const auto before = dir_.Snapshot();
  for (const bool mapped : {false, true}) {
    const ModelProto model = LoadModel(path_, PARSING(o.no_copy = mapped));
    for (int i = 0; i < 2; ++i) SaveModel(model, path_);
    EXPECT_TRUE(dir_.Snapshot() == before);
    SaveModel(test::ModelWith({5}), path_, SAVING(o.raw_data_threshold = 0), "d");
    SaveModel(model, path_);
    EXPECT_TRUE(dir_.Snapshot() == before);
  }
}

TEST_F(Save, AlignsAndSplits) {
  SaveModel(LoadModel(path_), other_ / "m", SAVING(o.alignment = 4096));
  EXPECT_EQ(Place(LoadModel(other_ / "m"), 2), "d@4096");
  EXPECT_EQ(LoadInline(other_ / "m"), original_);
  SaveModel(original_, other_ / "m",
            SAVING(o.max_external_file_size = 163; o.raw_data_threshold = 0), "d");
  const ModelProto split = LoadModel(other_ / "m");
  EXPECT_EQ(Place(split, 1) + Place(split, 2) + Place(split, 3), "d@100d.1@0d.2@0");
  // The first file overflows into a name that no other tensor has.
  SaveModel(split, other_ / "m", SAVING(o.max_external_file_size = 100));
  EXPECT_EQ(Place(LoadModel(other_ / "m"), 1), "d.3@0");
  EXPECT_EQ(LoadInline(other_ / "m"), original_);
}

TEST_F(Save, AnAlignmentNeedNotBeAPowerOfTwo) {
  SaveModel(original_, other_ / "m", SAVING(o.alignment = 24), "d");
  const ModelProto model = LoadModel(other_ / "m", PARSING(o.alignment = 24));
  EXPECT_EQ(Place(model, 2) + Place(model, 3), "d@120d@70128");
  EXPECT_TRUE(test::IsAligned(Weight(model, 2).raw_data().data(), 24));
  EXPECT_EQ(LoadInline(other_ / "m"), original_);
}

TEST_F(Save, MarksAreFollowedButNotTheirOffsets) {
  ModelProto model = original_;
  test::Mark(Weight(model, 1),
             {{"note", "kept"}, {"location", "small"}, {"offset", "77"}, {"checksum", "stale"}});
  test::Mark(Weight(model, 3), {{"location", "./small"}, {"offset", "77"}, {"length", "1"}});
  ASSERT_TRUE(model.SerializeToFile(other_ / "m"));
  const ModelProto loaded = LoadModel(other_ / "m");
  EXPECT_EQ(Place(loaded, 1) + Place(loaded, 3) + EntryOf(Weight(loaded, 1), "note"),
            "small@0small@63kept");
  EXPECT_EQ(EntryOf(Weight(loaded, 1), "checksum").size(), 40U);
  EXPECT_EQ(LoadInline(other_ / "m"), original_);

  const SerializeOptions ignoring = SAVING(o.use_external_data_location = false);
  std::string bytes;
  model.SerializeToString(&bytes, ignoring);
  EXPECT_TRUE(bytes == original_.SerializeAsString());
  SaveModel(Parsed(), other_ / "m", ignoring);
  EXPECT_TRUE(test::ReadFile(other_ / "m") == bytes);
}

TEST_F(Save, AMarkedTypedTensorGoesOutAsRawBytes) {
  ModelProto model = test::ModelWith({2});
  Weight(model, 0).clear_raw_data();
  *Weight(model, 0).mutable_int32_data() = {65, 66};
  test::Mark(Weight(model, 0), {{"location", "typed"}});
  SaveModel(model, other_ / "m");
  EXPECT_EQ(test::ReadFile(other_ / "typed"), "AB");
}

TEST_F(Save, WithoutItsDataAModelIsSavedBesideItOrWithACopy) {
  ModelProto model = Parsed();
  model.mutable_graph()->set_name("renamed");
  ModelProto expected = original_;
  expected.mutable_graph()->set_name("renamed");
  fs::create_hard_link(dir_ / "d", other_ / "keeps the inode from being reused");
  const uint64_t inode = InodeOfData();
  for (const test::Path& target : {path_, path_, dir_ / "second.onnx", other_ / "m.onnx"}) {
    SaveModel(ModelProto(model), target);
    EXPECT_EQ(LoadInline(target), expected);
  }
  EXPECT_EQ(InodeOfData(), inode);
  EXPECT_EQ(dir_.Names(), "d m.onnx second.onnx");
}

TEST_F(Save, OneNewTensorAmongUnloadedOnesLosesNone) {
  ModelProto model = Parsed();
  ModelProto expected = original_;
  for (ModelProto* changed : {&model, &expected}) {
    Weight(*changed, 0).set_raw_data("xy");
    Weight(*changed, 0).set_dims(0, 2);
  }
  SaveModel(model, path_);
  EXPECT_EQ(LoadInline(path_), expected);
  // Its other offsets are now those of a file that is gone.
  EXPECT_ERROR(SaveModel(model, path_), "cannot be trusted");
  EXPECT_ERROR(LoadExternalData(model, dir_.path()), "cannot be trusted");
  EXPECT_EQ(LoadInline(path_), expected);
}

TEST_F(Save, DataThatCannotBeFoundIsAnError) {
  ModelProto model;
  ASSERT_TRUE(model.ParseFromString(test::ReadFile(path_)));
  EXPECT_ERROR(SaveModel(model, other_ / "m"), "is missing");
  EXPECT_ERROR(
      SaveModel(LoadModel(path_, PARSING(o.skip_raw_data = true; o.raw_data_threshold = 0)),
                other_ / "m"),
      "would lose its data");
  EXPECT_EQ(other_.Names(), "");
  ASSERT_TRUE(model.SerializeToFile(other_ / "m"));
  EXPECT_EQ(other_.Names(), "m");
  SaveModel(model, other_ / "m", SAVING(o.external_data_source = dir_.path()));
  EXPECT_EQ(LoadInline(other_ / "m"), original_);
  fs::resize_file(dir_ / "d", 500);
  EXPECT_ERROR(SaveModel(model, path_), "truncated");
}

TEST_F(Save, ErrorsOfALoadTellWhoIsToBlame) {
  EXPECT_THROW(LoadModel(path_, PARSING(o.alignment = -1)), utils::BadInputError);
  EXPECT_THROW(LoadModel(path_, PARSING(o.max_tensor_size_bytes = 1000)), utils::UnsupportedError);
  fs::resize_file(dir_ / "d", 500);
  EXPECT_THROW(LoadModel(path_), utils::BadModelError);
  fs::resize_file(path_, 0);
  EXPECT_THROW(LoadModel(path_), utils::BadModelError);
}

TEST_F(Save, TiedWeightsStayStoredOnce) {
  ModelProto tied = Parsed();
  *tied.mutable_graph()->add_initializer() = Weight(tied, 2);
  SaveModel(tied, path_);
  const auto copy = [](TensorProto& tensor, uint8_t* buffer, size_t size, bool size_only) {
    if (!size_only) std::memcpy(buffer, tensor.raw_data().data(), size);
    return static_cast<int64_t>(tensor.raw_data().size());
  };
  for (const ModelProto& model :
       {tied, LoadModel(path_), LoadModel(path_, PARSING(o.no_copy = true))}) {
    for (const SerializeOptions& options :
         {SerializeOptions(), SAVING(o.raw_data_callback = copy)}) {
      SaveModel(model, other_ / "m", options);
      EXPECT_EQ(fs::file_size(other_ / "d"), 70300U);
      EXPECT_EQ(Place(LoadModel(other_ / "m"), 4), "d@100");
    }
  }
}

TEST_F(Save, TheCallbackRenewsOffsetsAndLengths) {
  const auto halve = [](TensorProto& tensor, uint8_t* buffer, size_t size, bool size_only) {
    if (size_only) return tensor.dims(0) / 2;
    std::memcpy(buffer, tensor.raw_data().data(), size);
    tensor.set_dims(0, static_cast<int64_t>(size));
    return tensor.dims(0);
  };
  SaveModel(Parsed(), path_, SAVING(o.raw_data_callback = halve));
  EXPECT_EQ(Place(Parsed(), 2), "d@50");
  EXPECT_EQ(LoadInline(path_), test::ModelWith({50, 31, 35000, 100}));
}

TEST_F(Save, ALocationNeverEscapesOrOverwritesTheModel) {
  std::map<std::string, const char*> cases = {{"../d", "outside"},
                                              {other_ / "d", "absolute"},
                                              {"./m.onnx", "model itself"},
                                              {"m.onnx/d", "cannot create"}};
  if (test::HasLinks()) {
    fs::create_directory_symlink(other_.path(), dir_ / "out");
    fs::create_directory_symlink(".", dir_ / "here");
    cases.insert(
        {{"out/new/d", "symbolic link"}, {"here/m.onnx", "model itself"}, {"out", "folder"}});
  }
  const auto before = dir_.Snapshot();
  for (const auto& bad : cases) {
    EXPECT_ERROR(SaveModel(original_, path_, {}, bad.first), bad.second);
    ModelProto marked = original_;
    test::Mark(Weight(marked, 0), {{"location", bad.first}});
    EXPECT_ERROR(marked.SerializeToFile(path_), bad.second);
  }
  EXPECT_TRUE(dir_.Snapshot() == before);
  EXPECT_EQ(other_.Names(), "");
}

TEST_F(Save, InAHubCacheReplacesLinksAndNotTheirTargets) {
  if (!test::HasLinks()) GTEST_SKIP() << "no symbolic links";
  const auto blobs = dir_.Snapshot();
  for (const bool loaded : {false, true}) {
    const test::TempDir snapshot;
    for (const char* name : {"m.onnx", "d"}) fs::create_symlink(dir_ / name, snapshot / name);
    ModelProto model =
        LoadModel(snapshot / "m.onnx", PARSING(o.no_copy = true; o.load_external_data = loaded));
    model.set_doc_string("edited");
    SaveModel(model, snapshot / "m.onnx");
    EXPECT_TRUE(dir_.Snapshot() == blobs);
    EXPECT_EQ(Weight(LoadInline(snapshot / "m.onnx"), 2), Weight(original_, 2));
  }
}

TEST_F(Save, NeverRuinsTheDataOfAnotherModel) {
  ModelProto model = LoadModel(path_);
  SaveModel(model, dir_ / "same.onnx");
  EXPECT_EQ(dir_.Names(), "d m.onnx same.onnx");
  Weight(model, 0).set_raw_data(std::string(100, 'x'));
  EXPECT_ERROR(SaveModel(model, dir_ / "edited.onnx", {}, "d"), "belongs to");
  for (int i = 0; i < 2; ++i) SaveModel(model, dir_ / "edited.onnx");
  EXPECT_EQ(dir_.Names(), "d edited.onnx edited.onnx.data m.onnx same.onnx");
  EXPECT_EQ(LoadInline(path_), original_);
  EXPECT_EQ(Weight(LoadModel(dir_ / "edited.onnx"), 0).raw_data(), std::string(100, 'x'));
}

TEST_F(Save, NeverPutsAModelInThePlaceOfAnothersData) {
  EXPECT_ERROR(SaveModel(original_, dir_ / "d"), "has the weights of \"m.onnx\"");
  EXPECT_EQ(LoadInline(path_), original_);
  for (int i = 0; i < 2; ++i) SaveModel(original_, dir_ / "model.bin");
  EXPECT_EQ(LoadModel(dir_ / "model.bin"), original_);
}

TEST_F(Save, FindsWhatANeighbourUsesWhereverItsTensorsAre) {
  // Large enough for the scan to go into each message, and small enough to search them whole.
  for (const size_t size : {100, 40000}) {
    const test::TempDir dir;
    const ModelProto everywhere = test::ModelWithTensorsEverywhere(size);
    SaveModel(everywhere, dir / "all.onnx", SAVING(o.max_external_file_size = 1), "t");
    for (int kept = 0; kept < 11; ++kept) {
      ModelProto neighbour = LoadModel(dir / "all.onnx");
      const std::string used = kept == 0 ? "t" : "t." + std::to_string(kept);
      wire::ForEachTensor(neighbour, [&](Message& message) {
        auto& tensor = static_cast<TensorProto&>(message);
        if (EntryOf(tensor, "location") != used) tensor.clear_data_location();
      });
      const test::TempDir folder;
      SaveModel(neighbour, folder / "neighbour.onnx");
      test::WriteFile(folder / "unused", "old");
      EXPECT_ERROR(SaveModel(original_, folder / "m.onnx", {}, used), "belongs to");
      EXPECT_ERROR(SaveModel(original_, folder / "m.onnx", {}, "unused"), "no error");
    }
  }
}

TEST_F(Save, ALocationThatCameWithTheModelReplacesNoUnrelatedFile) {
  test::WriteFile(other_ / "d", "the user's notes");
  for (const ModelProto& model : {Parsed(), LoadModel(path_)}) {
    SaveModel(model, other_ / "m.onnx");
    EXPECT_EQ(other_.Names(), "d m.onnx m.onnx.data");
    EXPECT_EQ(test::ReadFile(other_ / "d"), "the user's notes");
    EXPECT_EQ(LoadInline(other_ / "m.onnx"), original_);
  }
  EXPECT_ERROR(SaveModel(original_, other_ / "new.onnx", {}, "m.onnx"), "belongs to");
  SaveModel(original_, other_ / "m.onnx", {}, "d");
  EXPECT_EQ(fs::file_size(other_ / "d"), 70300U);
}

TEST_F(Save, TheSizeLimitCountsDataFiles) {
  const auto total = static_cast<int64_t>(fs::file_size(path_) + fs::file_size(dir_ / "d"));
  EXPECT_FALSE(
      SaveModel(original_, other_ / "m", SAVING(o.max_serialized_size_bytes = total - 1), "d"));
  EXPECT_EQ(other_.Names(), "");
  EXPECT_TRUE(SaveModel(original_, other_ / "m", SAVING(o.max_serialized_size_bytes = total), "d"));
}

TEST_F(Save, SkipRawDataWritesNoDataFile) {
  SaveModel(LoadModel(path_), other_ / "m", SAVING(o.skip_raw_data = true));
  EXPECT_EQ(other_.Names(), "m");
  EXPECT_EQ(test::ReadFile(other_ / "m"), test::ReadFile(path_));
}

TEST_F(Save, NoModelFileOver2GBIsWrittenUnlessAsked) {
  // 2,100 tensors share one payload, so a data file needs it only once.
  ModelProto model = test::ModelWith({1 << 20});
  for (int i = 1; i < 2100; ++i) *model.mutable_graph()->add_initializer() = Weight(model, 0);
  ASSERT_TRUE(SaveModel(model, other_ / "m.onnx"));
  EXPECT_EQ(other_.Names(), "m.onnx m.onnx.data");
  EXPECT_EQ(Weight(LoadInline(other_ / "m.onnx"), 2099), Weight(model, 0));
  EXPECT_ERROR(SaveModel(model, "/dev/null"), "allow_large_model_file");
  EXPECT_TRUE(SaveModel(model, "/dev/null", SAVING(o.allow_large_model_file = true)));
  EXPECT_TRUE(model.SerializeToFile("/dev/null"));
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
