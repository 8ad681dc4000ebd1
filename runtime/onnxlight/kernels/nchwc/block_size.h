// onnxruntime lays channels out in blocks of 8 or 16, as suits the CPU that it runs on. A file that
// it saves does not say which.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/core/backend.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

struct BlockSize {
  int64_t channels;
  bool is_guessed;
};

// The size that the model's channel counts give away, or else the one in ONNXLIGHT_NCHWC_BLOCK, or
// else a guess: this CPU's. Takes null.
ONNX_LIGHT_KERNELS_API BlockSize BlockSizeOf(const ModelProto* model);
ONNX_LIGHT_KERNELS_API void WarnIfGuessed(RuntimeContext& rt, const BlockSize& size);

// Both, for a factory. While a kernel holds the result, the other kernels of its model get it
// without another search.
std::shared_ptr<const int64_t> FindBlockSize(RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
