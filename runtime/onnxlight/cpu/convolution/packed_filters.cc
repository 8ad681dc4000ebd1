#include "onnxlight/cpu/convolution/packed_filters.h"

#include <cmath>

#include "onnxlight/core/report.h"
#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/winograd_transforms.h"
#include "onnxlight/cpu/gemm/bfloat16.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace onnx_kernels;

PackedFilters::Rounding PackedFilters::RoundingFor(const Filters& filters, bool multiplies_pairs) {
  if (!multiplies_pairs || !filters.MayHavePairs()) return kNever;
  return Winograd::Suits(filters) ? kWhereFaster : kAlways;
}

PackedFilters::PackedFilters(RuntimeContext& rt, const Filters& filters, Tensor packed,
                             Rounding rounding)
    : weights_(std::move(packed)) {
  if (rounding != kAlways) return;
  if (filters.taps > 1) Squares();
  weights_ = filters.Paired(rt, weights_.Data<float>());
}

float PackedFilters::Squares() const {
  const std::lock_guard lock(mutex_);
  if (!squares_) squares_ = SumOfSquares(weights_.Data<float>(), weights_.size());
  return *squares_;
}

std::shared_ptr<const Tensor> PackedFilters::Pairs(RuntimeContext& rt,
                                                   const Filters& filters) const {
  const std::lock_guard lock(mutex_);
  if (!pairs_) {
    const int64_t floats = filters.bias.size() * filters.taps * PairCount(filters.group_inputs);
    pairs_.emplace(rt, Packing{.bytes = static_cast<size_t>(floats) * sizeof(float)},
                   [&] { return filters.Paired(rt, weights_.Data<float>()); });
  }
  return pairs_->Get();
}

void PackedFilters::Convolve(RuntimeContext& rt, const Filters& filters, ConvolutionJob job,
                             Rounding rounding) const {
  // Pairs have twice the peak of floats, and must be rounded first.
  constexpr double kSpeedOfPairs = 1.8;
  job.weights = weights_.Data<float>();
  job.has_pairs = rounding == kAlways;
  job.has_finite_weights = filters.taps > 1 && std::isfinite(Squares());
  if (filters.is_depthwise) return ConvolveDepthwise(rt, filters, job);

  if (Winograd::Pays(filters, job, rounding == kNever ? 1 : kSpeedOfPairs)) {
    if (!Winograd::AreEven(filters, job.weights, Squares())) {
      CountFallback(rt, "the weights are too uneven for Winograd's method");
    } else if (winograd_.TryConvolve(rt, filters, job)) {
      return;
    }
  }
  const std::shared_ptr<const Tensor> pairs =
      rounding == kWhereFaster ? Pairs(rt, filters) : nullptr;
  if (pairs != nullptr) {
    job.weights = pairs->Data<float>();
    job.has_pairs = true;
  }
  ConvolveDirectly(rt, filters, job);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
