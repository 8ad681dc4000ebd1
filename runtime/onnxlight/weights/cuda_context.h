// CUDA's errors and contexts. A context takes some 400 MB of its GPU, and cudaSetDevice makes one,
// even where it only restores the default of a thread that has none. So we switch contexts instead,
// through the driver's calls, which the runtime looks up: nothing more is linked.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <initializer_list>

#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::weights::cuda {

// An error that we report or ignore must not come up again in the caller's cudaGetLastError.
void Dismiss(cudaError_t status) noexcept;
// Throws "CUDA cannot ACTION: CAUSE" for an error.
void Check(cudaError_t status, std::initializer_list<wire::Piece> action);

class Context {
 public:
  // That of the stream. The two default streams stand for the calling thread's.
  explicit Context(cudaStream_t stream);

  // Makes a context current while it lives, and then leaves the thread as it was.
  class Scope {
   public:
    explicit Scope(const Context& context);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    const Context& context_;
  };

  // Frees device memory of this context, on any thread.
  void Free(void* memory) const noexcept;

 private:
  void CheckDriver(CUresult result, const char* action) const;

  CUresult (*push_)(CUcontext) = nullptr;
  CUresult (*pop_)(CUcontext*) = nullptr;
  CUresult (*describe_)(CUresult, const char**) = nullptr;
  CUcontext handle_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::weights::cuda
