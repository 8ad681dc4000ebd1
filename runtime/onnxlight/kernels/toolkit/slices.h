// Cuts tensors along an axis, picks slices of them and joins them, whatever their element type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Calls body.operator()<T>() with a T that has the size of one element, and whose assignment copies
// it. Throws an UnsupportedError for packed types.
template <class Body>
void DispatchWidth(DataType type, const Body& body) {
  if (type == kString) return body.template operator()<std::string>();
  switch (BitsOf(type)) {
    case 8:
      return body.template operator()<std::array<std::byte, 1>>();
    case 16:
      return body.template operator()<std::array<std::byte, 2>>();
    case 32:
      return body.template operator()<std::array<std::byte, 4>>();
    case 64:
      return body.template operator()<std::array<std::byte, 8>>();
    case 128:
      return body.template operator()<std::array<std::byte, 16>>();
    default:
      FailType(type);
  }
}

// Returns whether it is complex64 or complex128.
inline bool IsComplex(DataType type) { return type == kComplex64 || type == kComplex128; }
// Returns a read-only view of complex numbers as floats or doubles, with one more axis of length 2.
// That view must not outlive `x`. Any other tensor is returned as it is.
ONNX_LIGHT_KERNELS_API Tensor ComplexAsPairs(const Tensor& x);

// Returns the list 0, 1, ..., count - 1.
ONNX_LIGHT_KERNELS_API Shape FirstAxes(int64_t count);

// Returns a new tensor that is filled with the first element of `value`, which must have one.
ONNX_LIGHT_KERNELS_API Tensor Filled(RuntimeContext& rt, const Shape& shape, const Tensor& value);

// Returns `length` entries along an axis, from `start` on. The result may share the elements of
// `x`. This function and the next two do not check bounds, so the caller must.
ONNX_LIGHT_KERNELS_API Tensor SliceAlong(RuntimeContext& rt, const Tensor& x, int axis,
                                         int64_t start, int64_t length);
// Returns a new tensor with the entries at `picks` along an axis. No pick may be negative.
ONNX_LIGHT_KERNELS_API Tensor TakeAlong(RuntimeContext& rt, const Tensor& x, int axis,
                                        std::span<const int64_t> picks);
// Sees `x` as `blocks` blocks of rows, and copies the same rows from each into a new tensor, which
// they must fill. `shape` is that of the result, and so decides the length of a row.
ONNX_LIGHT_KERNELS_API Tensor TakeRows(RuntimeContext& rt, const Tensor& x, int64_t blocks,
                                       std::span<const int64_t> rows, const Shape& shape);

// Throws unless no length is negative, and together they add up to `total`.
ONNX_LIGHT_KERNELS_API void RequirePartition(const Shape& lengths, int64_t total);

// Concatenates part(0) to part(count - 1) along an axis or, with `stack`, along a new one. The
// result may share the elements of a part. Throws if there is no part, or if their types or shapes
// do not fit together.
ONNX_LIGHT_KERNELS_API Tensor Joined(RuntimeContext& rt, int64_t count,
                                     utils::FunctionRef<const Tensor&(int64_t)> part, int64_t axis,
                                     bool stack);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
