// Applies a function to each element of a tensor.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Returns a new tensor of `type` that holds formula(element) for each element of `x`. It may call
// the formula on several threads. From and To must have the widths of the two element types, and
// that is not checked.
template <class From, class To, class Formula>
Tensor MapElements(RuntimeContext& rt, const Tensor& x, DataType type, Formula formula) {
  Tensor y = rt.Allocate(type, x.shape());
  const auto* source = static_cast<const From*>(x.bytes());
  auto* target = static_cast<To*>(y.mutable_bytes());
  rt.ParallelFor(x.size(), 1, [&](int64_t begin, int64_t end) {
    // Local copies, which no store through `out` can be taken to change.
    const From* in = source;
    To* out = target;
    const Formula apply = formula;
    for (int64_t i = begin; i < end; ++i) out[i] = static_cast<To>(apply(in[i]));
  });
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
