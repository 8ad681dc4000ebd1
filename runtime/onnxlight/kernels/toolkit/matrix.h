// The plain matrix product that other kernels are built on.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Element (i, j) is at data[i * row_stride + j * column_stride].
template <class T>
struct MatrixView {
  MatrixView Transposed() const { return {data, column_stride, row_stride}; }

  const T* data;
  int64_t row_stride;
  int64_t column_stride = 1;
};

// Adds a (m by k) times b (k by n) to c. T is float, double, or an integer of 32 or 64 bits, which
// wraps. It uses the context's threads unless they are busy with an outer loop.
template <class T>
ONNX_LIGHT_KERNELS_API void AddProduct(RuntimeContext& rt, int64_t m, int64_t n, int64_t k,
                                       MatrixView<T> a, MatrixView<T> b, T* c,
                                       int64_t c_row_stride);

// Adds a default backend that has only this as its Backend::add_product; null removes it.
using FloatProductFn = bool (*)(RuntimeContext& rt, int64_t m, int64_t n, int64_t k,
                                MatrixView<float> a, MatrixView<float> b, float* c,
                                int64_t c_row_stride);
ONNX_LIGHT_KERNELS_API void SetFloatProduct(FloatProductFn product);

// As numpy's matmul, on tensors of one type that AddProduct takes or that widens to one. The
// result has the widened type.
ONNX_LIGHT_KERNELS_API Tensor MatrixProduct(RuntimeContext& rt, const Tensor& a, const Tensor& b);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
