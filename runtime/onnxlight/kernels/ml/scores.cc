#include "onnxlight/kernels/ml/scores.h"

#include <cmath>
#include <numbers>
#include <span>

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {
namespace {

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

// By Winitzki's approximation of the inverse error function, which onnxruntime and ONNX's
// reference both use. The exact one differs from theirs in the third digit.
double Probit(double probability) {
  constexpr double kA = 0.147;
  const double x = 2 * probability - 1;
  const double log = std::log1p(-x * x);
  const double middle = 2 / (std::numbers::pi * kA) + log / 2;
  return std::copysign(std::sqrt(2 * (std::sqrt(middle * middle - log / kA) - middle)), x);
}

template <class T>
void Softmax(std::span<T> row, bool keep_zeros) {
  const T largest = *std::max_element(row.begin(), row.end());
  T sum = 0;
  for (T& score : row) {
    score = keep_zeros && std::abs(score) <= 1e-7F ? 0 : std::exp(score - largest);
    sum += score;
  }
  if (sum == 0) return;
  for (T& score : row) score /= sum;
}

template <class T>
void TransformRow(Transform transform, std::span<T> row) {
  if (transform == Transform::kLogistic) {
    for (T& score : row) score = static_cast<T>(Logistic(score));
  } else if (transform == Transform::kProbit) {
    for (T& score : row) score = static_cast<T>(Probit(score));
  } else {
    Softmax(row, transform == Transform::kSoftmaxZero);
  }
}

}  // namespace

Batch::Batch(const Tensor& x) {
  Require(x.rank() == 1 || x.rank() == 2, {"the input must have 1 or 2 axes, not ", x.rank()});
  if (x.rank() == 2) rows = x.dim(0);
  features = x.dim(-1);
}

void Batch::RequireFeatures(int64_t expected) const {
  Require(features == expected, {"the model takes ", expected, " features, not ", features});
}

Transform ReadTransform(Attributes& attrs) {
  return attrs.Choice<Transform>("post_transform",
                                 {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

void TransformRows(Transform transform, Tensor& scores) {
  if (transform == Transform::kNone) return;
  Dispatch(Reals(), scores.type(), [&]<class T>() {
    const std::span<T> all = scores.MutableValues<T>();
    const auto width = static_cast<size_t>(scores.dim(1));
    for (size_t at = 0; at < all.size(); at += width) {
      TransformRow(transform, all.subspan(at, width));
    }
  });
}

void WriteBothScores(Transform transform, BinaryScore meaning, float score, float* both) {
  const bool is_margin = meaning == BinaryScore::kMargin || TakesMargins(transform);
  both[0] = is_margin ? -score : 1 - score;
  both[1] = score;
  if (transform != Transform::kNone) TransformRow(transform, std::span(both, 2));
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
