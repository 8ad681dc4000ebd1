// What all interpolating operators have in common.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

enum class Interpolation : uint8_t { kNearest, kLinear, kCubic };

// The weight of a sample at `distance`, in Keys' cubic convolution with parameter `a`.
template <class T>
T CubicWeight(T distance, T a) {
  const T d = std::abs(distance);
  if (d <= 1) return 1 + d * d * ((a + 2) * d - (a + 3));
  return d < 2 ? a * (d - 1) * (d - 2) * (d - 2) : 0;
}

// The type in which elements of `type` are mixed: float or double.
DataType MixingType(DataType type);
// `x` in a mixing type; complex numbers get a last axis of length 2. It must not outlive `x`.
Tensor ForMixing(RuntimeContext& rt, const Tensor& x, DataType mixing_type);
// The way back. Integers are rounded or else truncated, and saturate.
Tensor FromMixed(RuntimeContext& rt, const Tensor& mixed, DataType type, bool rounds);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
