// The small steps that fused operators put around their main one.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <optional>
#include <span>
#include <string_view>

#include "onnxlight/kernels/recurrent/activation.h"
#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// onnxruntime takes any other value of these attributes for off, and stores -1 for "not set".
inline bool IsSwitchedOn(Attributes& attrs, std::string_view name) {
  return attrs.Int(name, 0) == 1;
}

// The attribute `scale`, where 0 stands for none.
std::optional<float> ReadScale(Attributes& attrs);

// Throws if the attribute is not `value`, for a form that onnxruntime runs on a GPU only.
void RequireCpuForm(Attributes& attrs, const char* name, int64_t value);

// The attributes `activation` and `activation_params` of a convolution.
std::optional<Activation> ReadConvActivation(Attributes& attrs);

// A copy of a real tensor in its widened type, which may be written.
Tensor WideCopy(RuntimeContext& rt, const Tensor& x);

// The input, which is float or a smaller real type, as a float tensor that may be written.
Tensor FloatCopy(RuntimeContext& rt, int input);

// These change `y`, which is float or double, and broadcast `x` to it.
void AddTo(RuntimeContext& rt, Tensor& y, const Tensor& x, float factor = 1);
void MultiplyBy(RuntimeContext& rt, Tensor& y, const Tensor& x);
// Changes `y`, which is float or double, unless there is no activation.
void Activate(const std::optional<Activation>& activation, Tensor& y);

// With its last two axes swapped, if `transpose` is set and it has two.
Tensor MaybeTransposed(RuntimeContext& rt, const Tensor& x, bool transpose);

// From the last axis to axis 1, or back.
Tensor WithChannelsMoved(RuntimeContext& rt, const Tensor& x, bool to_front);

// The offsets, from 0 to `tokens`, at which the sequences of a packed batch start and end.
Shape ReadSequenceBounds(const Tensor& offsets, int64_t tokens, const char* what);

inline float SigmoidOf(float x) { return 1 / (1 + std::exp(-x)); }
inline float SoftplusOf(float x) { return std::fmax(x, 0.0F) + std::log1p(std::exp(-std::abs(x))); }

// What the tanh approximation of GELU multiplies x by.
template <class T>
T TanhGeluGate(T x) {
  constexpr T kSlope = std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return (1 + std::tanh(kSlope * (x + static_cast<T>(0.044715) * x * x * x))) / 2;
}

// The 256 values that DynamicQuantizeLinear chooses for some floats.
struct ByteGrid {
  explicit ByteGrid(std::span<const float> values);
  uint8_t CodeOf(float value) const;

  float scale;
  uint8_t zero_point;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
