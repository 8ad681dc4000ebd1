// The operators that take the moments of runs of floats.
#include <cmath>
#include <numeric>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/normalization.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE float SumOf(const float* x, int64_t length) {
  return SumOver(x, length, [](Floats v) HWY_ATTR { return v; });
}

// Whether floats served to measure a row: its squares neither overflowed nor vanished, and the
// rounding of its mean is small beside its deviation.
HWY_INLINE bool IsWellMeasured(float mean, float factor) {
  constexpr float kMostDeviations = 64;
  constexpr float kLargestFactor = 1e15F;
  return factor > 0 && factor < kLargestFactor && std::abs(mean) * factor <= kMostDeviations;
}

// For the other rows, in double. Each `run` elements share a scale and a bias, which may be null.
HWY_NOINLINE void NormalizeExactly(const float* x, float* y, int64_t length, int64_t run,
                                   bool centered, float epsilon, const float* scale,
                                   const float* bias) {
  const auto count = static_cast<double>(length);
  const double mean = centered ? std::accumulate(x, x + length, 0.0) / count : 0;
  double squares = 0;
  for (int64_t i = 0; i < length; ++i) squares += (x[i] - mean) * (x[i] - mean);
  const double factor = 1 / std::sqrt(squares / count + epsilon);
  for (int64_t index = 0; index < length / run; ++index) {
    const double gain = scale != nullptr ? factor * scale[index] : factor;
    const double shift = bias != nullptr ? bias[index] : 0;
    for (int64_t i = index * run; i < (index + 1) * run; ++i) {
      y[i] = static_cast<float>((x[i] - mean) * gain + shift);
    }
  }
}

// The mean, or 0 if it is not `centered`, and the inverse of the deviation from that.
void MeasureRows(const float* x, int64_t rows, int64_t length, bool centered, float epsilon,
                 float* means, float* factors) {
  const auto count = static_cast<float>(length);
  for (int64_t row = 0; row < rows; ++row) {
    means[row] = centered ? SumOf(x + row * length, length) / count : 0;
  }
  for (int64_t row = 0; row < rows; ++row) {
    const Floats mean = Splat(means[row]);
    const float squares = SumOver(x + row * length, length,
                                  [&](Floats v) HWY_ATTR { return (v - mean) * (v - mean); });
    factors[row] = 1 / std::sqrt(squares / count + epsilon);
  }
}

// Either of `scale` and `bias` may be null.
void NormalizeRows(const float* x, float* y, int64_t rows, int64_t length, bool centered,
                   float epsilon, const float* scale, const float* bias) {
  // Each pass ends in a long wait, so it goes over several rows before the next begins.
  constexpr int64_t kMostAtOnce = 8;
  const int64_t at_once = length <= 512 ? kMostAtOnce : 1;
  for (int64_t row = 0; row < rows; row += at_once) {
    const int64_t count = std::min(at_once, rows - row);
    float means[kMostAtOnce];
    float factors[kMostAtOnce];
    MeasureRows(x, count, length, centered, epsilon, means, factors);
    for (int64_t r = 0; r < count; ++r, x += length, y += length) {
      if (HWY_UNLIKELY(!IsWellMeasured(means[r], factors[r]))) {
        NormalizeExactly(x, y, length, 1, centered, epsilon, scale, bias);
        continue;
      }
      const Floats mean = Splat(means[r]);
      const Floats factor = Splat(factors[r]);
      for (int64_t i = 0; i < length; i += kLanes) {
        Floats v = (LoadUpTo(x + i, length - i) - mean) * factor;
        if (scale != nullptr) v = v * LoadUpTo(scale + i, length - i);
        if (bias != nullptr) v = v + LoadUpTo(bias + i, length - i);
        StoreUpTo(v, y + i, length - i);
      }
    }
  }
}

// Each of the channels has one scale and one bias.
void NormalizeGroup(const float* x, float* y, int64_t channels, int64_t length, float epsilon,
                    const float* scale, const float* bias) {
  float mean;
  float factor;
  MeasureRows(x, 1, channels * length, true, epsilon, &mean, &factor);
  if (HWY_UNLIKELY(!IsWellMeasured(mean, factor))) {
    return NormalizeExactly(x, y, channels * length, length, true, epsilon, scale, bias);
  }
  for (int64_t channel = 0; channel < channels; ++channel, x += length, y += length) {
    const Floats gain = Splat(factor * scale[channel]);
    const Floats shift = Splat(bias[channel]);
    for (int64_t i = 0; i < length; i += kLanes) {
      StoreUpTo(hn::MulAdd(LoadUpTo(x + i, length - i) - Splat(mean), gain, shift), y + i,
                length - i);
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

double CostOfRow(int64_t length) { return static_cast<double>(length + 64); }

class LayerNorm final : public TunedKernel {
 public:
  LayerNorm(Attributes& attrs, bool centered)
      : centered_(centered),
        has_one_axis_(attrs.Bool("has_one_axis", false)),
        axis_(attrs.Int("axis", -1)),
        epsilon_(attrs.Float("epsilon", 1e-5F)) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!HasFloatInputs(rt, 3) || x.empty() || axis_ < -x.rank() || axis_ >= x.rank()) return false;
    const int axis = Axis(axis_, x.rank());
    const int64_t length = x.shape().Product(axis, x.rank());
    if (has_one_axis_ && length != x.dim(axis)) return false;
    for (const int input : {1, 2}) {
      const Tensor* row = rt.OptionalInput(input);
      if (row != nullptr && !IsWholeRow(*row, x, x.rank() - axis, length)) return false;
    }
    const FloatInput in(rt, &x);
    const FloatInput scale(rt, 1);
    const FloatInput bias(rt, 2);
    // In place of a scale or bias of the same size is fine too: then there is one row.
    FloatOutputInPlace y(rt, x.type(), x.shape());
    NormalizeEachRow(rt, in.data(), y.data(), x.size() / length, length, centered_, epsilon_,
                     scale.data(), bias.data());
    return y.Finish();
  }

  // Whether it has the last `axes` of x, and broadcasts along the others.
  static bool IsWholeRow(const Tensor& row, const Tensor& x, int axes, int64_t length) {
    return row.size() == length && row.rank() >= axes && row.rank() <= x.rank() &&
           std::equal(row.shape().end() - axes, row.shape().end(), x.shape().end() - axes);
  }

  bool centered_;
  bool has_one_axis_;  // Those after it are not part of a row.
  int64_t axis_;
  float epsilon_;
};

template <bool kCentered>
TunedKernel* MakeLayerNorm(Attributes& attrs, RuntimeContext& rt) {
  if (rt.HasOutput(1) || rt.HasOutput(2)) return Decline(rt, "its statistics are asked for");
  attrs.Ignore("stash_type");  // The type of those.
  return new LayerNorm(attrs, kCentered);
}

// With no groups it is InstanceNormalization.
class GroupNorm final : public TunedKernel {
 public:
  explicit GroupNorm(Attributes& attrs)
      : groups_(attrs.Int("num_groups", 0)), epsilon_(attrs.Float("epsilon", 1e-5F)) {
    attrs.Ignore("stash_type");  // Sums are taken in float, or in double where that does not serve.
  }

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!HasFloatInputs(rt, 3) || x.empty() || x.rank() < 3) return false;
    const Shape channels{x.dim(1)};
    const int64_t groups = groups_ > 0 ? groups_ : channels[0];
    if (channels[0] % groups != 0 || rt.Input(1).shape() != channels ||
        rt.Input(2).shape() != channels) {
      return false;
    }
    const int64_t width = channels[0] / groups;
    const int64_t length = x.shape().Product(2, x.rank());
    const FloatInput in(rt, &x);
    const FloatInput scale(rt, 1);
    const FloatInput bias(rt, 2);
    FloatOutputInPlace y(rt, x.type(), x.shape());
    rt.ParallelFor(x.dim(0) * groups, CostOfRow(width * length), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const int64_t channel = i % groups * width;
        ONNXLIGHT_DISPATCH(NormalizeGroup)
        (in.data() + i * width * length, y.data() + i * width * length, width, length, epsilon_,
         scale.data() + channel, bias.data() + channel);
      }
    });
    return y.Finish();
  }

  int64_t groups_;
  float epsilon_;
};

}  // namespace

void NormalizeEachRow(RuntimeContext& rt, const float* x, float* y, int64_t rows, int64_t length,
                      bool centered, float epsilon, const float* scale, const float* bias) {
  rt.ParallelFor(rows, CostOfRow(length), [&](int64_t begin, int64_t end) {
    ONNXLIGHT_DISPATCH(NormalizeRows)
    (x + begin * length, y + begin * length, end - begin, length, centered, epsilon, scale, bias);
  });
}

void RegisterNormalization(Backend& backend) {
  Replace(backend, "LayerNormalization", MakeLayerNorm<true>);
  Replace(backend, "RMSNormalization", MakeLayerNorm<false>);
  Replace(backend, "SimplifiedLayerNormalization", MakeLayerNorm<false>);
  RegisterFused(backend, "LayerNorm", MakeLayerNorm<true>);
  RegisterFused(backend, "RmsNorm", MakeLayerNorm<false>);
  Replace(backend, "InstanceNormalization", Make<GroupNorm>);
  Replace(backend, "GroupNormalization", Make<GroupNorm>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
