// onnxruntime lays channels out in blocks of 8 or 16, as suits the CPU that it runs on. A file that
// it saves does not say which.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// For a factory. It is the size that the model's channel counts give away, or else the one in
// ONNXLIGHT_NCHWC_BLOCK, or else this CPU's, with a warning. While a kernel holds the result, the
// other kernels of its model get it without another search.
std::shared_ptr<const int64_t> FindBlockSize(RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
