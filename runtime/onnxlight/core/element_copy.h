#pragma once

#include <cstdint>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Copies a run of elements of any type. Throws if the types differ or the run does not fit.
// Threads may not write packed elements that share a byte.
ONNX_LIGHT_CORE_API void CopyElements(const Tensor& from, int64_t from_offset, Tensor& to,
                                      int64_t to_offset, int64_t count);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
