// Reads and checks what a model gives a kernel. `what` names the argument in the error.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// The pieces are made even if the condition holds, so use Fail for those that build a string.
inline void Require(bool condition, std::initializer_list<wire::Piece> message) {
  if (!condition) Fail(message);
}

ONNX_LIGHT_KERNELS_API void RequireRank(const Tensor& x, int rank, const char* what);
ONNX_LIGHT_KERNELS_API void RequireShape(const Tensor& x, const Shape& shape, const char* what);
ONNX_LIGHT_KERNELS_API void RequireSize(const Tensor& x, int64_t size, const char* what);
ONNX_LIGHT_KERNELS_API void RequireType(const Tensor& x, DataType type, const char* what);

// From [-rank, rank) to [0, rank).
ONNX_LIGHT_KERNELS_API int Axis(int64_t axis, int rank);
// The same for each, in their order. None may come twice.
ONNX_LIGHT_KERNELS_API Shape Axes(std::span<const int64_t> axes, int rank);

// All elements of a tensor of any integer type.
ONNX_LIGHT_KERNELS_API Shape ReadInts(const Tensor& x, const char* what);
// The one element of a tensor of any rank: an integer or bool, and any number.
ONNX_LIGHT_KERNELS_API int64_t ReadInt(const Tensor& x, const char* what);
ONNX_LIGHT_KERNELS_API double ReadReal(const Tensor& x, const char* what);

// For sizes that come from a model. They throw on overflow.
ONNX_LIGHT_KERNELS_API int64_t CheckedAdd(int64_t a, int64_t b);
ONNX_LIGHT_KERNELS_API int64_t CheckedMul(int64_t a, int64_t b);

// For a >= 0 and b > 0.
inline int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

// A tensor seen as [outer, length, inner] around one axis.
struct AroundAxis {
  AroundAxis(const Shape& shape, int axis)
      : outer(shape.Product(0, axis)),
        length(shape[axis]),
        inner(shape.Product(axis + 1, shape.rank())) {}

  int64_t outer;
  int64_t length;
  int64_t inner;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
