// The matrix product on which the plain kernels are built.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A matrix in memory that the caller owns. Element (i, j) is at data[i * row_stride + j *
// column_stride].
template <class T>
struct MatrixView {
  // Returns a view of the same elements with rows and columns exchanged.
  MatrixView Transposed() const { return {data, column_stride, row_stride}; }

  const T* data;
  int64_t row_stride;
  int64_t column_stride = 1;
};

// Adds the product of a (m by k) and b (k by n) to c, without checking any bounds. T is float,
// double, or an integer of 32 or 64 bits, which wraps around. For float, the session's backends are
// asked first. It uses the context's threads, unless they are busy with an outer loop.
template <class T>
ONNX_LIGHT_KERNELS_API void AddProduct(RuntimeContext& rt, int64_t m, int64_t n, int64_t k,
                                       MatrixView<T> a, MatrixView<T> b, T* c,
                                       int64_t c_row_stride);

// A replacement for AddProduct<float>. To decline, it leaves c as it is and returns false.
using FloatProductFn = bool (*)(RuntimeContext& rt, int64_t m, int64_t n, int64_t k,
                                MatrixView<float> a, MatrixView<float> b, float* c,
                                int64_t c_row_stride);
// Adds a default backend that has only this function as its Backend::add_product, in place of the
// one from an earlier call. Null removes that backend.
ONNX_LIGHT_KERNELS_API void SetFloatProduct(FloatProductFn product);

// Multiplies as numpy's matmul does, and returns a new tensor of the type Widened(a.type()). Throws
// if the types differ, if the shapes do not fit, or if AddProduct does not take that type.
ONNX_LIGHT_KERNELS_API Tensor MatrixProduct(RuntimeContext& rt, const Tensor& a, const Tensor& b);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
