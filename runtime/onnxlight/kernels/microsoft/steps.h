// The small steps that fused operators put around their main one.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A copy of a real tensor in its widened type, which may be written.
Tensor WideCopy(RuntimeContext& rt, const Tensor& x);

// Changes `y`, which is float or double, and broadcasts `x` to it.
void AddTo(RuntimeContext& rt, Tensor& y, const Tensor& x, float factor = 1);

// With its last two axes swapped, if `transpose` is set and it has two.
Tensor MaybeTransposed(RuntimeContext& rt, const Tensor& x, bool transpose);

// From the last axis to axis 1, or back.
Tensor WithChannelsMoved(RuntimeContext& rt, const Tensor& x, bool to_front);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
