#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class CausalConvWithState final : public KernelBase {
 public:
  explicit CausalConvWithState(Attributes& attrs)
      : has_silu_(attrs.Choice("activation", {"none", "silu", "swish"}) != 0),
        dilation_(attrs.Int("dilation", 1)) {
    Require(dilation_ > 0, {"dilation is ", dilation_, ", and must be positive"});
  }

  void Run(RuntimeContext& rt) override {
    const DataType type = rt.Input(0).type();
    if (Widened(type) != kFloat) FailType(type);
    const Tensor x = InputAs<float>(rt, 0);
    const Tensor weights = InputAs<float>(rt, 1);
    RequireRank(x, 3, "input");
    RequireRank(weights, 3, "weight");
    const int64_t channels = x.dim(1);
    const int64_t length = x.dim(2);
    const int64_t taps = weights.dim(2);
    Require(taps > 0, {"the kernel is empty"});
    RequireShape(weights, {channels, 1, taps}, "weight");
    const int64_t kept = CheckedMul(taps - 1, dilation_);
    const Shape state_shape{x.dim(0), channels, kept};
    const Tensor past = rt.HasInput(3) ? InputAs<float>(rt, 3) : rt.Zeros(kFloat, state_shape);
    RequireShape(past, state_shape, "past_state");

    Tensor y = StartFromBias(rt, kFloat, x.shape(), rt.OptionalInput(2));
    Tensor present = rt.Allocate(kFloat, state_shape);
    const int64_t rows = kept + length == 0 ? 0 : x.dim(0) * channels;
    const double cost = static_cast<double>(length + 1) * static_cast<double>(kept + 1);
    rt.ParallelFor(rows, cost, [&](int64_t begin, int64_t end) {
      Tensor joined = rt.Allocate(kFloat, {kept + length});
      auto* history = joined.MutableData<float>();
      for (int64_t row = begin; row < end; ++row) {
        std::copy_n(past.Data<float>() + row * kept, kept, history);
        std::copy_n(x.Data<float>() + row * length, length, history + kept);
        std::copy_n(history + length, kept, present.MutableData<float>() + row * kept);
        Filter(history, weights.Data<float>() + row % channels * taps, taps,
               y.MutableData<float>() + row * length, length);
      }
    });
    SetOutputAs(rt, 0, y, type);
    SetOutputAs(rt, 1, present, type);
  }

 private:
  void Filter(const float* history, const float* taps, int64_t tap_count, float* y,
              int64_t length) const {
    for (int64_t tap = 0; tap < tap_count; ++tap) {
      const float* samples = history + tap * dilation_;
      for (int64_t i = 0; i < length; ++i) y[i] += taps[tap] * samples[i];
    }
    if (!has_silu_) return;
    for (int64_t i = 0; i < length; ++i) y[i] /= 1 + std::exp(-y[i]);
  }

  bool has_silu_;
  int64_t dilation_;
};

}  // namespace

void RegisterCausalConv() { Register<CausalConvWithState>("CausalConvWithState", {2, 4, 2}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
