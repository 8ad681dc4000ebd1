// What only the double of the CUDA runtime can show.
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <set>

#include "onnxlight/core/exchange.h"
#include "tests/weights/engine_folder.h"
#include "tests/weights/fake_cuda.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using fake_cuda::CountResources;
using fake_cuda::watch;

class FakeGpu : public testing::Test {
 protected:
  FakeGpu() {
    watch = {};
    dir_.Save("w", {Noise("a", 17 << 20)});
    dir_.List(R"({"file": "w"})");
  }
  ~FakeGpu() override {
    watch = {};
    EXPECT_EQ(CountResources(), 0U);
  }

  EngineFolder dir_;
};

TEST_F(FakeGpu, ReadsWhileEarlierCopiesAreInFlight) {
  dir_.Load(cudaStreamLegacy);
  EXPECT_EQ(watch.copies, 5);
  EXPECT_EQ(watch.most_copies_in_flight, 3U);
  EXPECT_EQ(watch.pinned_bytes, 12U << 20);
}

TEST_F(FakeGpu, SmallTensorsShareOneCopy) {
  dir_.Save("w", {Noise("a", 1), Noise("b", 2), Noise("c", 3)});
  dir_.Load(cudaStreamLegacy);
  EXPECT_EQ(watch.allocations, 1);
  EXPECT_EQ(watch.copies, 1);
  EXPECT_EQ(watch.pinned_bytes, 3U * 256);
}

TEST_F(FakeGpu, HostWeightsAndNoWeightsNeverCallCuda) {
  watch.fails = [](const std::string&) { return true; };
  EXPECT_EQ(dir_.Load().size(), 1U);
  dir_.List(R"({"file": "w", "tensors": []})");
  EXPECT_EQ(dir_.Load(cudaStreamLegacy).size(), 0U);
}

TEST_F(FakeGpu, AnOldDriverUsesTheCurrentDevice) {
  watch.has_old_driver = true;
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, 0);
  EXPECT_EQ(dir_.Load(stream).weights().at(0).tensor.device(), core::symbolic::Gpu(0));
  EXPECT_EQ(cudaGetLastError(), cudaSuccess);
  cudaStreamDestroy(stream);
}

TEST_F(FakeGpu, TheLastHolderFreesTheMemory) {
  TensorMap map;
  {
    ExternalWeightManager first = dir_.Load(cudaStreamLegacy);
    ExternalWeightManager second = dir_.Load(cudaStreamLegacy);
    EXPECT_EQ(CountResources(), 2U);
    second = std::move(first);
    EXPECT_EQ(CountResources(), 1U);
    second.validateAgainstEngine(Engine({{"a", tensors::kUint8, {}}}), "e");
    second.registerTensorMapEntries(map);
  }
  DLManagedTensor* managed = core::runtime::ToDLPack(map.at("a").tensor());
  map.clear();
  EXPECT_EQ(CountResources(), 1U);
  managed->deleter(managed);
  EXPECT_EQ(CountResources(), 0U);
}

TEST_F(FakeGpu, AFaultInAnyCallLeavesNothing) {
  cudaStream_t stream = nullptr;
  cudaSetDevice(CUDART_VERSION >= 12080 ? 1 : 0);
  cudaStreamCreateWithFlags(&stream, 0);
  cudaSetDevice(0);
  ExternalWeightManager manager;
  std::set<std::string> failed;
  for (int fault = 0; manager.size() == 0 && !HasFailure(); ++fault) {
    watch.fails = [&, left = fault](const std::string& call) mutable {
      if (left == 0) failed.insert(call);
      return left-- == 0;
    };
    const std::string error =
        test::ErrorOf([&] { manager.load(dir_.path(), dir_.config(), stream); });
    watch.fails = nullptr;
    EXPECT_EQ(cudaGetLastError(), cudaSuccess);
    if (error == "no error") break;
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "config.json: CUDA cannot ", error);
    EXPECT_EQ(CountResources(), 0U) << error;
    int device = -1;
    cudaGetDevice(&device);
    EXPECT_EQ(device, 0) << error;
  }
  EXPECT_EQ(manager.size(), 1U);
  EXPECT_EQ(failed.size(), CUDART_VERSION >= 12080 ? 10U : 8U);
  cudaSetDevice(0);
  cudaStreamDestroy(stream);
}

TEST_F(FakeGpu, AFileThatChangesMeanwhileIsAnError) {
  const auto cut_at = [&](const char* moment) {
    watch.fails = [&, moment](const std::string& call) {
      if (call == moment) test::fs::resize_file(dir_ / "w", 9 << 20);
      return false;
    };
  };
  cut_at("cudaMemcpyAsync");
  EXPECT_ERROR(dir_.Load(cudaStreamLegacy), "/w: truncated at byte");
  dir_.Save("w", {Noise("a", 10 << 20)});
  cut_at("cudaMalloc");
  EXPECT_ERROR(dir_.Load(cudaStreamLegacy), "/w: the file has changed");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
