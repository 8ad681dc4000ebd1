// Reads and checks what a model gives to a kernel. A failure is a std::runtime_error, in whose
// message `what` names the argument.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Throws the joined pieces of the message unless the condition holds. The pieces are evaluated
// either way, so call Fail under an `if` where one of them builds a string.
inline void Require(bool condition, std::initializer_list<wire::Piece> message) {
  if (!condition) Fail(message);
}

// These throw unless the tensor has that rank, shape, number of elements or element type.
ONNX_LIGHT_KERNELS_API void RequireRank(const Tensor& x, int rank, const char* what);
ONNX_LIGHT_KERNELS_API void RequireShape(const Tensor& x, const Shape& shape, const char* what);
ONNX_LIGHT_KERNELS_API void RequireSize(const Tensor& x, int64_t size, const char* what);
ONNX_LIGHT_KERNELS_API void RequireType(const Tensor& x, DataType type, const char* what);

// Returns an axis in [0, rank); a negative one counts from the end. Throws unless it is in [-rank,
// rank).
ONNX_LIGHT_KERNELS_API int Axis(int64_t axis, int rank);
// Does the same for each axis, and keeps their order. It also throws if an axis comes twice.
ONNX_LIGHT_KERNELS_API Shape Axes(std::span<const int64_t> axes, int rank);

// Returns all elements of a tensor of integers of 8 to 64 bits, and throws for any other type. A
// uint64 that is too large becomes INT64_MAX.
ONNX_LIGHT_KERNELS_API Shape ReadInts(const Tensor& x, const char* what);
// Returns the only element of a tensor of any rank, which is such an integer or a bool. Throws for
// any other tensor.
ONNX_LIGHT_KERNELS_API int64_t ReadInt(const Tensor& x, const char* what);
// Does the same, but also takes floats of any width.
ONNX_LIGHT_KERNELS_API double ReadReal(const Tensor& x, const char* what);

// These throw if the result overflows. Use them for sizes that come from a model.
ONNX_LIGHT_KERNELS_API int64_t CheckedAdd(int64_t a, int64_t b);
ONNX_LIGHT_KERNELS_API int64_t CheckedMul(int64_t a, int64_t b);

// Returns a / b rounded up, for a >= 0 and b > 0.
inline int64_t CeilDiv(int64_t a, int64_t b) { return a / b + (a % b != 0 ? 1 : 0); }

// The sizes of a tensor when it is seen as [outer, length, inner] around one axis. The constructor
// throws unless the axis is in [0, rank).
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
