#include "onnxlight/kernels/ml/pairwise_coupling.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

PairwiseCoupling::PairwiseCoupling(RuntimeContext& rt, int64_t classes)
    : classes_(classes), workspace_(rt.Allocate(kDouble, {classes + 2, classes})) {}

// Minimises p'Qp over the p that sum to 1, a coordinate at a time. At the minimum, every entry of
// the gradient Qp equals p'Qp.
void PairwiseCoupling::Solve(const double* pairs, float* probabilities) {
  constexpr int kMaxSweeps = 100;
  const int64_t n = classes_;
  workspace_.Zero();
  double* q = workspace_.MutableData<double>();
  double* p = q + n * n;
  double* gradient = p + n;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = i + 1; j < n; ++j) {
      const double win = std::clamp(*pairs++, 1e-7, 1 - 1e-7);
      const double loss = 1 - win;
      q[i * n + i] += loss * loss;
      q[j * n + j] += win * win;
      q[i * n + j] = q[j * n + i] = -win * loss;
    }
  }
  const double uniform = 1 / static_cast<double>(n);
  std::fill_n(p, n, uniform);
  const auto dot_p = [&](const double* row) { return std::inner_product(p, p + n, row, 0.0); };
  for (int sweep = 0; sweep < kMaxSweeps; ++sweep) {
    for (int64_t i = 0; i < n; ++i) gradient[i] = dot_p(q + i * n);
    const double objective = dot_p(gradient);
    const auto is_off = [&](double slope) {
      return std::abs(slope - objective) >= 0.005 * uniform;
    };
    if (std::none_of(gradient, gradient + n, is_off)) break;
    for (int64_t i = 0; i < n; ++i) {
      const double step = (dot_p(gradient) - gradient[i]) / q[i * n + i];
      const double shrink = 1 / (1 + step);
      p[i] += step;
      for (int64_t j = 0; j < n; ++j) {
        p[j] *= shrink;
        gradient[j] = (gradient[j] + step * q[i * n + j]) * shrink;
      }
    }
  }
  // NaN scores would otherwise pass for an even chance.
  const bool is_defined = !std::isnan(dot_p(gradient));
  for (int64_t i = 0; i < n; ++i) probabilities[i] = is_defined ? static_cast<float>(p[i]) : NAN;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
