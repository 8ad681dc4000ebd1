#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/linalg/linalg.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// By elimination with partial pivoting, which overwrites the matrix.
double Determinant(RuntimeContext& rt, double* matrix, int64_t n) {
  // The exponent is kept apart, as a partial product may overflow where the whole does not.
  double fraction = 1;
  long exponent = 0;
  for (int64_t column = 0; column < n; ++column) {
    rt.ThrowIfCancelled();
    double* top = matrix + column * n;
    double* pivot = top;
    for (int64_t i = column + 1; i < n; ++i) {
      double* row = matrix + i * n;
      if (std::isnan(row[column]) || std::fabs(row[column]) > std::fabs(pivot[column])) pivot = row;
    }
    if (pivot != top) {
      std::swap_ranges(top + column, top + n, pivot + column);
      fraction = -fraction;
    }
    int shift = 0;
    fraction = std::frexp(fraction * top[column], &shift);
    exponent += shift;
    if (top[column] == 0) continue;
    for (int64_t i = column + 1; i < n; ++i) {
      double* row = matrix + i * n;
      const double factor = row[column] / top[column];
      for (int64_t j = column + 1; j < n; ++j) row[j] -= factor * top[j];
    }
  }
  return std::scalbln(fraction, exponent);
}

void Det(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  if (!IsReal(x.type())) FailType(x.type());
  Require(x.rank() >= 2 && x.dim(-1) == x.dim(-2), {"the input must hold square matrices"});
  const int64_t n = x.dim(-1);
  const Tensor wide = InputAs<double>(rt, 0);
  Tensor y = rt.Allocate(kDouble, x.shape().Slice(0, x.rank() - 2));
  auto* out = y.MutableData<double>();
  if (!y.empty()) {
    rt.ParallelFor(y.size(), std::pow(static_cast<double>(n + 1), 3),
                   [&](int64_t begin, int64_t end) {
                     Tensor scratch = rt.Allocate(kDouble, {n, n});
                     auto* matrix = scratch.MutableData<double>();
                     for (int64_t i = begin; i < end; ++i) {
                       std::copy_n(wide.Data<double>() + i * n * n, n * n, matrix);
                       out[i] = Determinant(rt, matrix, n);
                     }
                   });
  }
  SetOutputAs(rt, 0, y, x.type());
}

}  // namespace

void RegisterDetKernel() { Register("Det", {1, 1}, Det); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
