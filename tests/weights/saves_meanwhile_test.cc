// Shards and their config are read as one version, whatever is saved meanwhile.
#include <gtest/gtest.h>

#include <atomic>
#include <set>
#include <thread>

#include "onnxlight/system/error.h"
#include "onnxlight/weights/checkpoint.h"
#include "tests/weights/engine_folder.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

// The parameter is the number of shards.
class SavesMeanwhile : public testing::TestWithParam<size_t> {
 protected:
  static constexpr const char* kIndex = "w.safetensors.index.json";

  static std::vector<TensorProto> Version(int number) {
    std::vector<TensorProto> all;
    for (size_t i = 0; i < GetParam(); ++i) {
      all.push_back(tensors::MakeTensor<int>("t" + std::to_string(i), {1}, {number}));
    }
    return all;
  }
  static SaveOptions OneInEachShard() {
    SaveOptions options;
    options.max_shard_size = 1;
    return options;
  }
  void SaveIndex(int number) const {
    SaveShardedSafetensors(Version(number), dir_ / kIndex, OneInEachShard());
  }
  // As externalizing does, where the config is saved with a model. Its kinds tell the version.
  void SaveWithConfig(int number) const {
    wire::FileTransaction transaction(dir_ / "model.onnx", false);
    const std::vector<TensorProto> all = Version(number);
    std::string list;
    for (const Shard& shard : WriteShards(all, "w", transaction, OneInEachShard())) {
      list += wire::Concat(
          {list.empty() ? "" : ",", R"({"file": ")", shard.file, R"(", "kind": ")", number, "\"}"});
    }
    const std::string text = R"({"external_weight_files": [)" + list + "]}";
    utils::FileWriteStream config(transaction, transaction.AddDataFile("config.json"));
    config.Write(text.data(), text.size());
    config.Close();
    utils::FileWriteStream(transaction, transaction.main()).Close();
    transaction.Commit();
  }

  // `read` returns the versions that it has met.
  template <class Save, class Read>
  static void ExpectWholeVersions(Save save, Read read) {
    save(0);
    std::atomic<bool> is_saving{true};
    const std::jthread saver([&] {
      for (int number = 1; number <= 40; ++number) save(number);
      is_saving = false;
    });
    do {
      std::set<int> versions;
      ASSERT_EQ(test::ErrorOf([&] { versions = read(); }), "no error");
      ASSERT_EQ(versions.size(), 1U);
    } while (is_saving);
  }

  EngineFolder dir_;
};

TEST_P(SavesMeanwhile, AnIndexAndItsShards) {
  ExpectWholeVersions([&](int number) { SaveIndex(number); },
                      [&] {
                        const Checkpoint checkpoint = Checkpoint::Open(dir_ / kIndex);
                        std::set<int> versions;
                        for (const auto& [file, entry] : checkpoint.tensors()) {
                          versions.insert(file->Get(*entry).Values<int>()[0]);
                        }
                        return versions;
                      });
}

std::set<int> VersionsIn(const ExternalWeightManager& manager) {
  std::set<int> versions;
  for (const ExternalWeight& weight : manager.weights()) {
    versions.insert(weight.tensor.Values<int>()[0]);
    if (!weight.kind.empty()) versions.insert(std::stoi(weight.kind));
  }
  return versions;
}

TEST_P(SavesMeanwhile, AConfigAndItsShards) {
  ExpectWholeVersions([&](int number) { SaveWithConfig(number); },
                      [&] { return VersionsIn(dir_.Load()); });
}

TEST_P(SavesMeanwhile, AnIndexThatAConfigNames) {
  dir_.List(wire::Concat({R"({"file": ")", kIndex, "\"}"}));
  ExpectWholeVersions([&](int number) { SaveIndex(number); },
                      [&] { return VersionsIn(dir_.Load()); });
}

INSTANTIATE_TEST_SUITE_P(, SavesMeanwhile, testing::Values(2, 12));

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
