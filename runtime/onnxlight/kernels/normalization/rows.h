// Work on the rows of a tensor, which the normalizations, attention and losses share.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Sums are taken in double, and the variance in a second pass, so a large mean costs no precision.
template <class T>
double Sum(const T* x, int64_t count) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += x[i];
  return sum;
}

template <class T>
double SquaredDistance(const T* x, int64_t count, double center) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += (x[i] - center) * (x[i] - center);
  return sum;
}

struct Moments {
  double InverseDeviation(double epsilon) const { return 1 / std::sqrt(variance + epsilon); }

  double mean;
  double variance;
};

// Without `centered`, the mean is taken to be 0.
template <class T>
Moments MomentsOf(const T* x, int64_t count, bool centered = true) {
  const double mean = centered ? Sum(x, count) / static_cast<double>(count) : 0;
  return {mean, SquaredDistance(x, count, mean) / static_cast<double>(count)};
}

// y = (x - mean) * factor + bias.
template <class T>
void Rescale(const T* x, int64_t count, double mean, double factor, T bias, T* y) {
  const auto center = static_cast<T>(mean);
  const auto multiplier = static_cast<T>(factor);
  for (int64_t i = 0; i < count; ++i) y[i] = (x[i] - center) * multiplier + bias;
}

template <class T>
T Maximum(const T* x, int64_t count) {
  T best = -std::numeric_limits<T>::infinity();
  for (int64_t i = 0; i < count; ++i) best = std::max(best, x[i]);
  return best;
}

// `y` may be `x`. A `sink` is one more value, whose share is not written.
template <class T>
void SoftmaxRow(const T* x, int64_t count, T* y, T sink = -std::numeric_limits<T>::infinity()) {
  const T peak = std::max(Maximum(x, count), sink);
  for (int64_t i = 0; i < count; ++i) y[i] = std::exp(x[i] - peak);
  const auto sum = static_cast<T>(Sum(y, count) + std::exp(sink - peak));
  for (int64_t i = 0; i < count; ++i) y[i] /= sum;
}

// The row must not be empty.
template <class T>
void LogSoftmaxRow(const T* x, int64_t count, T* y) {
  const T* top = std::max_element(x, x + count);
  const T peak = *top;
  // The peak's own term is 1, and a sum with it would round the small ones away.
  for (int64_t i = 0; i < count; ++i) y[i] = x + i == top ? 0 : std::exp(x[i] - peak);
  const auto log_sum = static_cast<T>(std::log1p(Sum(y, count)));
  for (int64_t i = 0; i < count; ++i) y[i] = x[i] - peak - log_sum;
}

// Moves the axes of a row to the end of a tensor, and back.
struct RowOrder {
  RowOrder(const Shape& shape, const Shape& axes);

  Shape to_rows;
  Shape from_rows;
  int64_t length = 1;
};

// Calls body(const T* from, int64_t length, T* to) on the rows that `axes`, which are sorted, span
// in a real tensor. The result has the widened type.
template <class Body>
Tensor MapRows(RuntimeContext& rt, const Tensor& x, const Shape& axes, const Body& body) {
  const RowOrder order(x.shape(), axes);
  const int64_t length = order.length;
  Tensor y;
  Dispatch(Reals(), x.type(), [&]<class T>() {
    const Tensor rows = Transposed(rt, Convert(rt, x, kTypeOf<T>), order.to_rows);
    y = rt.Allocate(kTypeOf<T>, rows.shape());
    if (y.empty()) return;
    const T* in = rows.Data<T>();
    T* out = y.MutableData<T>();
    rt.ParallelFor(y.size() / length, 10 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t row = begin; row < end; ++row)
                       body(in + row * length, length, out + row * length);
                   });
  });
  return Transposed(rt, y, order.from_rows);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
