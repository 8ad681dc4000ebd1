// Everything that runs on several threads; TSan runs this.
#include <atomic>
#include <thread>

#include "onnxlight/system/thread_pool.h"
#include "tests/support/meeting.h"
#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using test::Meeting;

class WatchedReader final : public utils::FileStream {
 public:
  WatchedReader(const std::filesystem::path& path, Meeting& meeting)
      : FileStream(path), meeting_(meeting) {}
  void ReadAt(uint64_t position, void* buffer, size_t size) const override {
    meeting_.Arrive();
    FileStream::ReadAt(position, buffer, size);
  }

 private:
  Meeting& meeting_;
};

class WatchedWriter final : public utils::FileWriteStream {
 public:
  WatchedWriter(const std::filesystem::path& path, Meeting& meeting)
      : FileWriteStream(path), meeting_(meeting) {}
  void WriteAt(uint64_t position, const void* data, size_t size) override {
    if (size > 1000) meeting_.Arrive();
    FileWriteStream::WriteAt(position, data, size);
  }

 private:
  Meeting& meeting_;
};

TEST(Threads, TheOptionsDecideWhoMovesPayloads) {
  const test::TempDir dir;
  const ModelProto model = test::ModelWith({200000, 200000, 200000});
  const struct {
    int threads;
    int64_t least_block;
    size_t expected;
  } cases[] = {{0, 0, 1}, {1, 0, 1}, {3, 0, 3}, {2, 200000, 2}, {2, 200001, 1}};
  for (const auto& c : cases) {
    Meeting writers(c.expected);
    WatchedWriter writer(dir / "m", writers);
    model.SerializeToStream(
        writer, SAVING(o.num_threads = c.threads; o.min_parallel_block_size = c.least_block));
    writer.Close();
    Meeting readers(c.expected);
    WatchedReader reader(dir / "m", readers);
    ModelProto read;
    read.ParseFromStream(
        reader, PARSING(o.num_threads = c.threads; o.min_parallel_block_size = c.least_block));
    EXPECT_TRUE(read == model);
    EXPECT_EQ(writers.count(), c.expected);
    EXPECT_EQ(readers.count(), c.expected);
  }
  EXPECT_TRUE(PARSING(o.num_threads = -1).is_parallel());
}

TEST(Threads, ALongGraphParsesAlikeAndFailsAlike) {
  const test::TempDir dir;
  ModelProto model = test::LongGraph(20000);
  model.MergeFrom(test::ModelWith({100000, 100000, 5000}));
  std::string bytes = model.SerializeAsString();
  test::WriteFile(dir / "m", bytes);
  const ParseOptions options = PARSING(o.num_threads = 3);
  ModelProto read;
  read.ParseFromString(bytes, options);
  EXPECT_TRUE(read == model);
  EXPECT_TRUE(LoadModel(dir / "m", options) == model);
  for (const char* name : {"/model/encoder/node_19000", "/model/encoder/node_7000"})
    bytes[bytes.find(name) - 2] = 7;
  EXPECT_ERROR(read.ParseFromString(bytes, options), "graph.node[7000]");
}

TEST(Threads, SeveralDataFilesAreWrittenAndRead) {
  const test::TempDir dir;
  const ModelProto model = test::ModelWithTensorsEverywhere(100000);
  const std::thread::id caller = std::this_thread::get_id();
  const auto progress = [&](uint64_t, uint64_t) { EXPECT_EQ(std::this_thread::get_id(), caller); };
  SaveModel(model, dir / "m",
            SAVING(o.num_threads = 3; o.max_external_file_size = 1; o.progress_callback = progress),
            "d");
  EXPECT_TRUE(test::LoadInline(
                  dir / "m", PARSING(o.num_threads = 3; o.progress_callback = progress)) == model);
}

TEST(Threads, ShareAModelAndOptionsAndFreeItsParts) {
  ModelProto model = test::LongGraph(4000);
  model.MergeFrom(test::ModelWith({5000}));
  const std::string bytes = model.SerializeAsString();
  const ParseOptions options = PARSING(o.no_copy = true);
  model.ParseFromString(bytes, options);
  std::vector<std::vector<std::unique_ptr<NodeProto>>> parts(4);
  ModelProto donor = model;
  for (int i = 0; i < 4000; ++i)
    parts[i % 4].emplace_back(donor.mutable_graph()->mutable_node()->ReleaseLast());
  donor = ModelProto();
  std::vector<std::jthread> threads;
  threads.reserve(parts.size());
  for (auto& part : parts) {
    threads.emplace_back([&] {
      const ModelProto& shared = model;
      ModelProto own = shared;
      EXPECT_EQ(test::Weight(shared, 0).raw_data().str(), test::Pattern(5000, 0));
      test::Weight(own, 0).mutable_raw_data()->clear();
      own.ParseFromString(bytes, options);
      EXPECT_TRUE(shared.SerializeAsString() == bytes);
      part.clear();
    });
  }
}

TEST(Threads, TheFirstReadsOfAStringAllGetTheSameOne) {
  constexpr int kNodes = 2000;
  const ModelProto built = test::LongGraph(kNodes);
  const std::string bytes = built.SerializeAsString();
  ModelProto model;
  model.ParseFromString(bytes, {});
  const ModelProto& shared = model;
  std::vector<const char*> seen[3];
  Meeting start(4);
  {
    std::vector<std::jthread> threads;
    for (auto& addresses : seen) {
      threads.emplace_back([&] {
        start.Arrive();
        for (int i = 0; i < kNodes; ++i) {
          addresses.push_back(shared.graph().node(i).name().data());
          EXPECT_EQ(shared.graph().node(i).name(), built.graph().node(i).name());
        }
      });
    }
    start.Arrive();
    EXPECT_TRUE(shared.SerializeAsString() == bytes);
    EXPECT_TRUE(ModelProto(shared) == shared);
  }
  EXPECT_TRUE(seen[0] == seen[1] && seen[0] == seen[2]);
}

TEST(Threads, RunsMayBeInterruptedShortOrOverBudget) {
  // A graph that follows another merges into it, and a name between nodes ends their run.
  GraphProto part = test::LongGraph(3000).graph();
  part.set_name("between");
  const std::string bytes = part.SerializeAsString() + part.SerializeAsString();
  GraphProto expected;
  expected.ParseFromString(bytes, {});
  for (const int64_t least : {0, 200000, 1000000}) {
    GraphProto read;
    read.ParseFromString(bytes, PARSING(o.num_threads = 2; o.min_parallel_block_size = least));
    EXPECT_TRUE(read == expected) << least;
  }
  EXPECT_ERROR(part.ParseFromString(bytes, PARSING(o.num_threads = 2; o.max_memory_bytes = 900000)),
               "max_memory_bytes");
}

TEST(Threads, TheDefaultOptionsCanBeMadeParallel) {
  const test::TempDir dir;
  const ModelProto model = test::ModelWith({200000, 200000});
  SerializeOptions saving = wire::DefaultSerializeOptions();
  ParseOptions parsing = wire::DefaultParseOptions();
  saving.num_threads = parsing.num_threads = 2;
  SaveModel(model, dir / "m", saving);
  EXPECT_TRUE(LoadModel(dir / "m", parsing) == model);
}

TEST(ThreadPool, RunsEachIndexOnceEvenWhenNested) {
  utils::ThreadPool pool(4);
  for (size_t count = 0; count < 100; ++count) {
    std::vector<std::atomic<int>> runs(count);
    pool.ParallelFor(count, [&](size_t index, int thread) {
      EXPECT_LT(thread, 4);
      pool.ParallelFor(2, [&](size_t, int) { ++runs[index]; });
    });
    for (const std::atomic<int>& run : runs) ASSERT_EQ(run, 2);
  }
}

TEST(ThreadPool, RethrowsTheFirstFailure) {
  utils::ThreadPool pool(4);
  EXPECT_ERROR(pool.ParallelFor(1000,
                                [](size_t index, int) {
                                  if (index >= 500)
                                    throw std::runtime_error("at " + std::to_string(index));
                                }),
               "at 500");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
