// CDist and Inverse.
#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class CDist final : public KernelBase {
 public:
  explicit CDist(Attributes& attrs)
      : takes_root_(attrs.Choice("metric", {"sqeuclidean", "euclidean"}) == 1) {}

  // From the differences, so that points which are close get their distance and not rounding noise.
  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    const Tensor& b = rt.Input(1);
    RequireRank(a, 2, "A");
    RequireRank(b, 2, "B");
    if (a.type() != kFloat && a.type() != kDouble) FailType(a.type());
    RequireType(b, a.type(), "B");
    const int64_t size = a.dim(1);
    const int64_t others = b.dim(0);
    RequireShape(b, {others, size}, "B");
    Tensor& y = rt.Output(0, a.type(), {a.dim(0), others});
    Dispatch(Reals(), a.type(), [&]<class T>() {
      rt.ParallelFor(y.size(), 3 * static_cast<double>(size + 1), [&](int64_t begin, int64_t end) {
        T* out = y.MutableData<T>();
        for (int64_t pair = begin; pair < end; ++pair) {
          const T* point = a.Data<T>() + pair / others * size;
          const T* other = b.Data<T>() + pair % others * size;
          T sum = 0;
          for (int64_t i = 0; i < size; ++i) sum += (point[i] - other[i]) * (point[i] - other[i]);
          out[pair] = takes_root_ ? std::sqrt(sum) : sum;
        }
      });
    });
  }

 private:
  bool takes_root_;
};

// By Gauss-Jordan elimination with partial pivoting. `inverse` starts as zeros, and `matrix` is
// used up. A singular matrix gives infinities and NaN.
void Invert(RuntimeContext& rt, double* matrix, int64_t size, double* inverse) {
  for (int64_t i = 0; i < size; ++i) inverse[i * size + i] = 1;
  for (int64_t column = 0; column < size; ++column) {
    rt.ThrowIfCancelled();
    const auto entry = [&](int64_t row) { return matrix[row * size + column]; };
    int64_t best = column;
    for (int64_t row = column + 1; row < size; ++row) {
      if (std::abs(entry(row)) > std::abs(entry(best))) best = row;
    }
    const double pivot = entry(best);
    for (double* side : {matrix, inverse}) {
      for (int64_t i = 0; i < size; ++i) {
        std::swap(side[column * size + i], side[best * size + i]);
        side[column * size + i] /= pivot;
      }
    }
    for (int64_t row = 0; row < size; ++row) {
      if (row == column) continue;
      const double factor = entry(row);
      for (double* side : {matrix, inverse}) {
        for (int64_t i = 0; i < size; ++i) side[row * size + i] -= factor * side[column * size + i];
      }
    }
  }
}

void Inverse(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  if (!IsReal(x.type())) FailType(x.type());
  Require(x.rank() >= 2 && x.dim(-1) == x.dim(-2), {"the input must hold square matrices"});
  const int64_t size = x.dim(-1);
  Tensor matrices = WideCopy(rt, Convert(rt, x, kDouble));
  Tensor y = rt.Zeros(kDouble, x.shape());
  for (int64_t first = 0; first < y.size(); first += size * size) {
    Invert(rt, matrices.MutableData<double>() + first, size, y.MutableData<double>() + first);
  }
  SetOutputAs(rt, 0, y, x.type());
}

}  // namespace

void RegisterMatrixOperators() {
  Register<CDist>("com.microsoft:CDist", {2, 2});
  Register("com.microsoft:Inverse", {1, 1}, Inverse);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
