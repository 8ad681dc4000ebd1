// Conversions between numeric element types.
#pragma once

#include <cstdint>
#include <limits>
#include <type_traits>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Works like static_cast, but is defined for every value. From floating point to an integer, it
// truncates and saturates, and NaN gives 0. Between integers, it wraps around.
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

// Converts a tensor to another element type, as Cast does by default. If it has that type already,
// the result shares its elements. Otherwise strings and complex numbers are an UnsupportedError.
ONNX_LIGHT_KERNELS_API Tensor Convert(RuntimeContext& rt, const Tensor& x, DataType type);

// Returns an input of the running node, converted to T. It may share the input's elements, so do
// not write to it.
template <class T>
Tensor InputAs(RuntimeContext& rt, int index) {
  return Convert(rt, rt.Input(index), kTypeOf<T>);
}

// Converts `result` to `type`, and sets it as an output. Does nothing if the node lacks that
// output.
ONNX_LIGHT_KERNELS_API void SetOutputAs(RuntimeContext& rt, int index, const Tensor& result,
                                        DataType type);

// Returns a uint8 tensor with the bits of each packed element in a byte of its own, so that
// elements can be moved about. A tensor whose elements are whole bytes is returned as it is.
ONNX_LIGHT_KERNELS_API Tensor Unpacked(RuntimeContext& rt, const Tensor& x);
// Undoes Unpacked, for the original element type.
ONNX_LIGHT_KERNELS_API Tensor Packed(RuntimeContext& rt, const Tensor& unpacked, DataType type);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
