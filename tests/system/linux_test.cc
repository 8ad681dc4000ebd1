// What only Linux has: its pipes, devices, descriptors and views of memory.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "tests/support/models.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

TEST(Linux, PipesWorkBothWays) {
  const test::TempDir dir;
  ModelProto model = test::ModelWith({70000, 10, 3 << 20, 65536});
  model.MergeFrom(test::LongGraph(5000));
  model.set_doc_string(test::Pattern(400000, 1));
  TensorProto& typed = *model.mutable_graph()->add_initializer();
  for (int64_t i = 0; i < 100000; ++i) typed.add_int64_data(i * i - 1000);
  ASSERT_EQ(mkfifo((dir / "pipe").c_str(), 0600), 0);
  for (const bool no_copy : {false, true}) {
    const std::jthread writer([&] { SaveModel(model, dir / "pipe"); });
    EXPECT_TRUE(LoadModel(dir / "pipe", PARSING(o.no_copy = no_copy)) == model);
  }
  EXPECT_TRUE(test::fs::is_fifo(dir / "pipe"));
}

TEST(Linux, AFullDeviceFailsTheSave) {
  EXPECT_ERROR(test::ModelWith({70000}).SerializeToFile("/dev/full"), "No space left");
}

TEST(Linux, ADataFileIsNoPipeAndItsCaseCounts) {
  const test::TempDir dir;
  SaveModel(test::ModelWith({100}), dir / "m.onnx", {}, "d");
  test::fs::rename(dir / "d", dir / "D");
  EXPECT_ERROR(LoadModel(dir / "m.onnx"), "is missing");
  ASSERT_EQ(mkfifo((dir / "d").c_str(), 0600), 0);
  EXPECT_ERROR(LoadModel(dir / "m.onnx"), "not a regular file");
}

TEST(Linux, ADescriptorsFileIsReplacedAndNotAppendedTo) {
  const test::TempDir dir;
  const test::Path path = dir / "m.onnx";
  const ModelProto large = test::ModelWith({70000, 90000}, 0);
  const ModelProto small = test::ModelWith({100, 200}, 5);
  SaveModel(large, path, SAVING(o.raw_data_threshold = 80000), "d");
  const auto file = wire::os::File::OpenToUpdate(path);
  const std::string descriptor = "/dev/fd/" + std::to_string(file.descriptor());
  SaveModel(LoadModel(path, PARSING(o.no_copy = true)), descriptor);
  EXPECT_TRUE(test::ReadFile(path) == large.SerializeAsString());
  SaveModel(small, descriptor);
  EXPECT_TRUE(test::ReadFile(path) == small.SerializeAsString());
  test::Weight(small, 0).SerializeToFile(descriptor);
  EXPECT_EQ(file.Info().size, test::Weight(small, 0).ByteSizeLong());
}

TEST(Linux, ThousandsOfFilesNeedFewDescriptors) {
  const test::TempDir dir;
  ModelProto model = test::LongGraph(1);
  for (unsigned i = 0; i < 2000; ++i)
    *model.mutable_graph()->add_initializer() = test::ByteTensor("w", 64, i);
  rlimit old{};
  getrlimit(RLIMIT_NOFILE, &old);
  const rlimit few{64, old.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  SaveModel(model, dir / "many.onnx", SAVING(o.max_external_file_size = 1; o.num_threads = 2),
            "parts/d");
  for (const bool no_copy : {false, true}) {
    EXPECT_TRUE(test::LoadInline(dir / "many.onnx",
                                 PARSING(o.num_threads = 2; o.no_copy = no_copy)) == model);
  }
  setrlimit(RLIMIT_NOFILE, &old);
  EXPECT_TRUE(test::fs::exists(dir / "parts/d.1999"));
}

TEST(Linux, TheLoadModeChoosesBetweenMappingAndReading) {
  const test::TempDir dir;
  test::ModelWith({5000}).SerializeToFile(dir / "m.onnx");
  for (const FileLoadMode mode :
       {FileLoadMode::kAuto, FileLoadMode::kMmap, FileLoadMode::kFileStream}) {
    const ModelProto model =
        LoadModel(dir / "m.onnx", PARSING(o.no_copy = true; o.file_load_mode = mode));
    const bool mapped = test::ReadFile("/proc/self/maps").find(dir / "m.onnx") != std::string::npos;
    EXPECT_EQ(mapped, mode != FileLoadMode::kFileStream);
  }
}

TEST(Linux, TouchingReadsEveryPage) {
  const auto page = static_cast<size_t>(getpagesize());
  constexpr size_t kPages = 8;
  auto* memory = static_cast<char*>(
      mmap(nullptr, kPages * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  // A payload of zeros, of which only the header is written. It ends one byte into the last page.
  TensorProto tensor;
  tensor.set_raw_data(std::string((kPages - 1) * page - 3, '\0'));
  const std::string bytes = tensor.SerializeAsString();
  bytes.copy(memory, 4);
  const auto resident = [&](bool touch) {
    tensor.ParseFromString({memory, bytes.size()},
                           PARSING(o.no_copy = true; o._touch_raw_data_pages = touch));
    unsigned char pages[kPages];
    mincore(memory, kPages * page, pages);
    return static_cast<size_t>(
        std::ranges::count_if(pages, [](unsigned char bits) { return (bits & 1) != 0; }));
  };
  EXPECT_LT(resident(false), kPages);
  EXPECT_EQ(resident(true), kPages);
  munmap(memory, kPages * page);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE
