// Copies elements between tensors.
#pragma once

#include <cstdint>

#include "onnxlight/core/tensor.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Copies `count` consecutive elements of any type; the offsets count elements too. Throws if the
// types differ, if either range is outside its tensor, or if `to` is read-only. The ranges may
// overlap only for numbers of whole bytes. Two threads must not write packed elements that share a
// byte.
ONNX_LIGHT_CORE_API void CopyElements(const Tensor& from, int64_t from_offset, Tensor& to,
                                      int64_t to_offset, int64_t count);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
