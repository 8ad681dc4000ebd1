// Conversions between numeric element types.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A static_cast that is defined for every value: a real is truncated and then saturates, with 0
// for NaN. Integers wrap.
template <class To, class From>
To NumberCast(From value) {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To> &&
                !std::is_same_v<To, bool>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<From>((Limits::max)())) return (Limits::max)();
    if (value > static_cast<From>((Limits::min)())) return static_cast<To>(value);
    return value < 0 ? (Limits::min)() : To{0};
  } else {
    return static_cast<To>(value);
  }
}

// Between any two types but strings and complex numbers, as Cast does by default. Shares a tensor
// that has the type already.
ONNX_LIGHT_KERNELS_API Tensor Convert(RuntimeContext& rt, const Tensor& x, DataType type);

template <class T>
Tensor InputAs(RuntimeContext& rt, int index) {
  return Convert(rt, rt.Input(index), kTypeOf<T>);
}

// Sets an output to `result`, narrowed to `type`. Does nothing for one that the node lacks.
ONNX_LIGHT_KERNELS_API void SetOutputAs(RuntimeContext& rt, int index, const Tensor& result,
                                        DataType type);

// For moving packed elements about: the bits of each in a uint8 of its own, and back. Both share a
// tensor whose elements are whole bytes.
ONNX_LIGHT_KERNELS_API Tensor Unpacked(RuntimeContext& rt, const Tensor& x);
ONNX_LIGHT_KERNELS_API Tensor Packed(RuntimeContext& rt, const Tensor& unpacked, DataType type);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
