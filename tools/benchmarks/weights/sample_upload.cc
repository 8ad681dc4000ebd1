// The upload of the weights in the folder FILE, and its two limits: the read of their file, and a
// copy of as many bytes from pinned memory. The work "probe" only tells whether there is a GPU.
#include <cuda_runtime_api.h>

#include <cstring>

#include "onnxlight/weights/external_weight_manager.h"
#include "onnxlight/wire/os.h"
#include "tools/benchmarks/sample.h"

namespace {

void Check(cudaError_t status) {
  sample::Require(status == cudaSuccess, cudaGetErrorString(status));
}

}  // namespace

int main(int argc, char** argv) {
  using namespace ONNX_LIGHT_NAMESPACE;
  const sample::Arguments arguments(argc, argv);
  Check(cudaFree(nullptr));  // Starts CUDA, which a program pays for once, whatever it does.
  if (arguments.work == "probe") return 0;
  if (arguments.work == "upload") {
    weights::ExternalWeightManager manager;
    sample::Measure(
        [&] { manager.load(arguments.file, arguments.file + "/config.json", cudaStreamLegacy); });
  }

  const auto file = wire::os::File::OpenRegular(arguments.file + "/weights.safetensors");
  const size_t size = file.Info().size;
  void* pinned = nullptr;
  Check(cudaHostAlloc(&pinned, size, cudaHostAllocDefault));
  std::memset(pinned, 1, size);
  if (arguments.work == "read") sample::Measure([&] { file.ReadAt(0, pinned, size); });
  void* device = nullptr;
  Check(cudaMalloc(&device, size));
  sample::Measure([&] { Check(cudaMemcpy(device, pinned, size, cudaMemcpyHostToDevice)); });
}
