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
    fake_cuda::ResetContexts();
    dir_.Save("w", {Noise("a", 17 << 20)});
    dir_.List(R"({"file": "w"})");
  }
  ~FakeGpu() override {
    watch = {};
    fake_cuda::ResetContexts();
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
  cudaSetDevice(1);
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
  EXPECT_EQ(failed.size(), 12U);
  cudaSetDevice(0);
  cudaStreamDestroy(stream);
}

TEST_F(FakeGpu, ASaveDuringTheUploadLeavesItTheOldWeights) {
  watch.fails = [&](const std::string& call) {
    if (call == "cudaMalloc") dir_.Save("w", {Noise("a", 5)});
    return false;
  };
  const core::runtime::Tensor tensor = dir_.Load(cudaStreamLegacy).weights().at(0).tensor;
  const std::string_view uploaded(static_cast<const char*>(tensor.address()), tensor.byte_size());
  EXPECT_TRUE(uploaded == Noise("a", 17 << 20).raw_data().view());
}

TEST_F(FakeGpu, AFileThatChangesMeanwhileIsAnError) {
  const auto cut_at = [&](const char* moment) {
    dir_.Save("w", {Noise("a", 17 << 20)});
    watch.fails = [&, moment](const std::string& call) {
      if (call == moment) test::fs::resize_file(dir_ / "w", 9 << 20);
      return false;
    };
  };
  // The load starts again, and finds what is left of the file.
  for (const char* moment : {"cudaMemcpyAsync", "cudaMalloc"}) {
    cut_at(moment);
    EXPECT_ERROR(dir_.Load(cudaStreamLegacy), "truncated");
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
