// The program for a machine with a GPU: it runs the tests of the upload, or with --benchmark its
// benchmark. It makes its own files, and needs only the C library and the driver.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <iostream>

#include "tests/weights/engine_folder.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

void Require(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// What `work` returns is destroyed outside the time.
template <class Work>
double MedianMilliseconds(Work work) {
  std::vector<double> times;
  for (int round = 0; round < 5; ++round) {
    const auto start = std::chrono::steady_clock::now();
    [[maybe_unused]] const auto result = work();
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    times.push_back(time.count());
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

// Prints the time to upload 1 GiB in 300 tensors, and its two limits: the read of their file, and
// a copy of as many bytes from pinned memory.
void Benchmark() {
  constexpr int kTensors = 300;
  Require(cudaFree(nullptr));  // Starts CUDA, which a program pays for once, whatever it does.
  const EngineFolder dir;
  std::vector<TensorProto> all(kTensors, Noise("w", (size_t{1} << 30) / kTensors));
  for (size_t i = 0; i < all.size(); ++i) all[i].set_name("w" + std::to_string(i));
  dir.Save("weights", all);
  dir.List(R"({"file": "weights"})");
  const double upload = MedianMilliseconds([&] { return dir.Load(cudaStreamLegacy); });

  const auto file = wire::os::File::OpenRegular(dir / "weights");
  const size_t size = file.Info().size;
  void* pinned = nullptr;
  void* device = nullptr;
  Require(cudaHostAlloc(&pinned, size, cudaHostAllocDefault));
  Require(cudaMalloc(&device, size));
  const double read = MedianMilliseconds([&] {
    file.ReadAt(0, pinned, size);
    return size;
  });
  const double copy = MedianMilliseconds([&] {
    Require(cudaMemcpy(device, pinned, size, cudaMemcpyHostToDevice));
    return size;
  });
  std::cout << R"({"upload_ms": )" << upload << R"(, "read_ms": )" << read << R"(, "copy_ms": )"
            << copy << "}\n";
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc != 2 || std::strcmp(argv[1], "--benchmark") != 0) return RUN_ALL_TESTS();
  try {
    ONNX_LIGHT_NAMESPACE::weights::Benchmark();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
