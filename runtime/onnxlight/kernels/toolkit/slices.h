// Cuts tensors along an axis, picks slices of them and joins them, whatever their element type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Calls body.operator()<T>() with a T whose assignment copies one element. Throws for packed types.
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

inline bool IsComplex(DataType type) { return type == kComplex64 || type == kComplex128; }
// Complex numbers as reals, with one more axis of length 2; any other tensor as it is. The result
// must not outlive `x`.
Tensor ComplexAsPairs(const Tensor& x);

// The list 0, 1, ..., count - 1.
Shape FirstAxes(int64_t count);

// A tensor full of the first element of `value`.
Tensor Filled(RuntimeContext& rt, const Shape& shape, const Tensor& value);

// The caller of these three has checked the bounds.
Tensor SliceAlong(RuntimeContext& rt, const Tensor& x, int axis, int64_t start, int64_t length);
Tensor TakeAlong(RuntimeContext& rt, const Tensor& x, int axis, std::span<const int64_t> picks);
// Sees `x` as `blocks` blocks, and takes the same rows from each. Those fill `shape`.
Tensor TakeRows(RuntimeContext& rt, const Tensor& x, int64_t blocks, std::span<const int64_t> rows,
                const Shape& shape);

// Throws unless `lengths` cut an axis of length `total` into pieces.
void RequirePartition(const Shape& lengths, int64_t total);

// Throws if the parts do not fit together. With `stack`, they are joined along a new axis.
Tensor Joined(RuntimeContext& rt, int64_t count, utils::FunctionRef<const Tensor&(int64_t)> part,
              int64_t axis, bool stack);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
