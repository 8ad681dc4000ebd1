// Shapes of tensors with heads, whose working form is [batch, heads, length, size].
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// From [batch, length, heads * size], and back.
ONNX_LIGHT_KERNELS_API Tensor SplitHeads(RuntimeContext& rt, const Tensor& x, int64_t heads,
                                         const char* what);
Tensor MergeHeads(RuntimeContext& rt, const Tensor& x);

// `past`, if there is one, and then `recent` along the length.
ONNX_LIGHT_KERNELS_API Tensor AppendedToPast(RuntimeContext& rt, const Tensor* past,
                                             const Tensor& recent, const char* what);

// Throws unless the three fit together, with the query's heads in groups that share a key.
void CheckHeads(const Tensor& query, const Tensor& key, const Tensor& value);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
