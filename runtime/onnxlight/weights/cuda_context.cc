#include "onnxlight/weights/cuda_context.h"

namespace ONNX_LIGHT_NAMESPACE::weights::cuda {
namespace {

template <class Function>
void LookUp(const char* name, Function*& function) {
  void* address = nullptr;
#if CUDART_VERSION >= 12050
  // The version fixes the parameters: from 12.5 on, cuStreamGetCtx has a third.
  constexpr unsigned kVersion = 12000;
  Check(cudaGetDriverEntryPointByVersion(name, &address, kVersion, cudaEnableLegacyStream),
        {"find ", name});
#else
  Check(cudaGetDriverEntryPoint(name, &address, cudaEnableLegacyStream), {"find ", name});
#endif
  if (address == nullptr) wire::Fail({"CUDA cannot find ", name, " in the driver"});
  function = reinterpret_cast<Function*>(address);
}

}  // namespace

void Dismiss(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
}

void Check(cudaError_t status, std::initializer_list<wire::Piece> action) {
  if (status == cudaSuccess) return;
  Dismiss(status);
  const bool no_gpu = status == cudaErrorInsufficientDriver || status == cudaErrorNoDevice;
  wire::Fail({"CUDA cannot ", wire::Concat(action), ": ", cudaGetErrorString(status),
              no_gpu ? "; a null stream keeps the weights on the host" : ""});
}

Context::Context(cudaStream_t stream) {
  int gpus = 0;
  Check(cudaGetDeviceCount(&gpus), {"find a GPU"});
  CUresult (*context_of)(CUstream, CUcontext*) = nullptr;
  LookUp("cuStreamGetCtx", context_of);
  LookUp("cuCtxPushCurrent", push_);
  LookUp("cuCtxPopCurrent", pop_);
  LookUp("cuGetErrorString", describe_);
  // A thread that has no context yet gets that of its current GPU, where the weights are to go.
  if (stream == cudaStreamLegacy || stream == cudaStreamPerThread) {
    Check(cudaFree(nullptr), {"start"});
  }
  CheckDriver(context_of(stream, &handle_), "find the GPU of the stream");
}

void Context::CheckDriver(CUresult result, const char* action) const {
  if (result == CUDA_SUCCESS) return;
  const char* cause = nullptr;
  describe_(result, &cause);
  wire::Fail({"CUDA cannot ", action, ": ", cause != nullptr ? cause : "an unknown error"});
}

Context::Scope::Scope(const Context& context) : context_(context) {
  context.CheckDriver(context.push_(context.handle_), "use the GPU of the stream");
}

Context::Scope::~Scope() {
  CUcontext popped = nullptr;
  context_.pop_(&popped);
}

void Context::Free(void* memory) const noexcept {
  // That fails once the driver has shut down, which has freed the memory.
  if (push_(handle_) != CUDA_SUCCESS) return;
  Dismiss(cudaFree(memory));
  CUcontext popped = nullptr;
  pop_(&popped);
}

}  // namespace ONNX_LIGHT_NAMESPACE::weights::cuda
