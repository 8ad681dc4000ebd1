// These use only CUDA's own calls, so they run on a GPU and on fake_cuda.cc alike.
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <gtest/gtest.h>

#include <thread>

#include "onnxlight/core/exchange.h"
#include "tests/weights/engine_folder.h"

namespace ONNX_LIGHT_NAMESPACE::weights {
namespace {

using core::runtime::Tensor;

int CountGpus() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

std::string Download(const Tensor& tensor) {
  std::string bytes(tensor.byte_size(), '\0');
  EXPECT_EQ(cudaMemcpy(bytes.data(), tensor.address(), bytes.size(), cudaMemcpyDeviceToHost),
            cudaSuccess);
  return bytes;
}

template <class... Arguments>
CUresult CallDriver(const char* name, Arguments... arguments) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault);
#else
  cudaGetDriverEntryPoint(name, &function, cudaEnableDefault);
#endif
  return reinterpret_cast<CUresult (*)(Arguments...)>(function)(arguments...);
}

bool ThreadHasContext() {
  CUcontext context = nullptr;
  EXPECT_EQ(CallDriver("cuCtxGetCurrent", &context), CUDA_SUCCESS);
  return context != nullptr;
}

bool GpuHasContext(CUdevice device) {
  unsigned flags = 0;
  int is_active = 0;
  EXPECT_EQ(CallDriver("cuDevicePrimaryCtxGetState", device, &flags, &is_active), CUDA_SUCCESS);
  return is_active != 0;
}

class Gpu : public testing::Test {
 protected:
  void SetUp() override {
    if (CountGpus() == 0) GTEST_SKIP() << "there is no GPU, or no driver for it";
    dir_.Save("w", AdderWeights());
    dir_.List(R"({"file": "w"})");
  }

  EngineFolder dir_;
};

TEST(NoGpu, AStreamIsRefusedAndTheHostServes) {
  if (CountGpus() != 0) GTEST_SKIP() << "there is a GPU";
  const EngineFolder dir;
  dir.Save("w", AdderWeights());
  dir.List(R"({"file": "w"})");
  ExternalWeightManager manager;
  EXPECT_ERROR(manager.load(dir.path(), dir.config(), cudaStreamLegacy), "CUDA cannot find a GPU");
  manager.load(dir.path(), dir.config());
  EXPECT_EQ(manager.weights().at(1).tensor.Values<float>()[1], 20);
}

// First, while GPU 0 has no context yet.
TEST_F(Gpu, FreshThreadsLoadAndFreeWithoutMakingAContext) {
  const int last = CountGpus() - 1;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaSetDevice(last), cudaSuccess);
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(GpuHasContext(0), last == 0);
  ExternalWeightManager manager;
  std::thread([&] {
    manager = dir_.Load(stream);
    EXPECT_FALSE(ThreadHasContext());
  }).join();
  EXPECT_EQ(Download(manager.weights().at(1).tensor), AdderWeights()[1].raw_data());
  std::thread([&] {
    manager = {};
    EXPECT_FALSE(ThreadHasContext());
  }).join();
  EXPECT_EQ(GpuHasContext(0), last == 0);
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(Gpu, AFreshThreadMayUseADefaultStream) {
  std::thread([&] {
    EXPECT_EQ(Download(dir_.Load(cudaStreamPerThread).weights().at(1).tensor),
              AdderWeights()[1].raw_data());
  }).join();
}

TEST_F(Gpu, EveryByteArrives) {
  constexpr size_t kMiB = 1 << 20;
  // Around the edges of the staging buffers, and more than fills the ring.
  const std::vector<TensorProto> all = {
      Noise("a", 4 * kMiB - 1), Noise("b", 0),   Noise("c", 1), Noise("d", 13 * kMiB + 7),
      Noise("e", 4 * kMiB),     Noise("f", 300), Noise("g", 0)};
  dir_.Save("1", {all[0], all[1], Noise("unlisted", 99), all[2], all[3]});
  dir_.Save("2", {all[4], all[5], all[6]});
  dir_.List(R"({"file": "2"}, {"file": "1", "tensors": ["d", "b", "a", "c"]})");
  cudaStream_t own = nullptr;
  ASSERT_EQ(cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking), cudaSuccess);
  for (cudaStream_t stream : {own, cudaStreamLegacy, cudaStreamPerThread}) {
    const ExternalWeightManager manager = dir_.Load(stream);
    ASSERT_EQ(manager.size(), all.size());
    for (const auto& [name, kind, tensor] : manager.weights()) {
      EXPECT_TRUE(Download(tensor) == all[static_cast<size_t>(name[0] - 'a')].raw_data()) << name;
      EXPECT_NE(tensor.address(), nullptr);
      EXPECT_EQ(reinterpret_cast<uintptr_t>(tensor.address()) % 256, 0U);
    }
  }
  EXPECT_EQ(cudaStreamDestroy(own), cudaSuccess);
}

TEST_F(Gpu, TheStreamChoosesTheDevice) {
  const int last = CountGpus() - 1;
  cudaStream_t stream = nullptr;
  ASSERT_EQ(cudaSetDevice(last), cudaSuccess);
  ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  ASSERT_EQ(cudaSetDevice(0), cudaSuccess);
  const Tensor tensor = dir_.Load(stream).weights()[1].tensor;
  EXPECT_EQ(tensor.device(), core::symbolic::Gpu(last));
  int current = -1;
  EXPECT_EQ(cudaGetDevice(&current), cudaSuccess);
  EXPECT_EQ(current, 0);

  DLManagedTensor* managed = core::runtime::ToDLPack(tensor);
  EXPECT_EQ(managed->dl_tensor.device.device_type, kDLCUDA);
  EXPECT_EQ(managed->dl_tensor.device.device_id, last);
  EXPECT_EQ(managed->dl_tensor.data, tensor.address());
  managed->deleter(managed);
  EXPECT_EQ(Download(tensor), AdderWeights()[1].raw_data());
  EXPECT_EQ(cudaStreamDestroy(stream), cudaSuccess);
}

TEST_F(Gpu, TheHostRefusesDeviceTensors) {
  const core::runtime::RuntimeSession session(Adder());
  ExternalWeightManager manager = dir_.Load(cudaStreamLegacy);
  manager.validateAgainstEngine(session, "adder");
  TensorMap map;
  manager.registerTensorMapEntries(map);
  core::runtime::RuntimeContext rt;
  rt.RegisterCustomKernel("", "Add", [](const NodeProto&, auto&) { FAIL() << "a kernel ran"; });
  EXPECT_ERROR(session.Run(map, rt), "GPU");
  EXPECT_ERROR(map.at("a").tensor().bytes(), "GPU");
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::weights
