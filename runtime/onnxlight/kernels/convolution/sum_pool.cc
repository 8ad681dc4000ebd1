// AveragePool and LpPool.
#include <cmath>

#include "onnxlight/kernels/convolution/pool_pass.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class Divisor { kNone, kPixels, kPixelsAndPadding };

// What ceil_mode adds past the padding never counts.
int64_t PaddedTaps(const WindowAxis& axis, int64_t position) {
  const int64_t room = axis.image + axis.pad_end - axis.Pixel(position, 0);
  return std::min(axis.kernel, CeilDiv(std::max<int64_t>(room, 0), axis.dilation));
}

template <class T>
Tensor WindowSums(RuntimeContext& rt, Tensor x, const Window& window, Divisor divisor) {
  for (int axis = 0; axis < window.rank(); ++axis) {
    const PoolPass pass(x.shape(), window, axis);
    Tensor y = rt.Zeros(kTypeOf<T>, pass.result_shape());
    const T* in = x.Data<T>();
    T* out = y.MutableData<T>();
    pass.Run(rt, [&](const PoolSpan& span) {
      T* sums = out + span.result;
      for (int64_t tap = 0; tap < span.taps; ++tap) {
        const T* values = in + span.first + tap * span.step;
        for (int64_t i = 0; i < span.width; ++i) sums[i] += values[i];
      }
      if (divisor == Divisor::kNone || span.taps == 0) return;
      const auto count = static_cast<T>(
          divisor == Divisor::kPixels ? span.taps : PaddedTaps(window.axes[axis], span.position));
      for (int64_t i = 0; i < span.width; ++i) sums[i] /= count;
    });
    x = std::move(y);
  }
  return x;
}

class AveragePool final : public KernelBase {
 public:
  explicit AveragePool(Attributes& attrs)
      : window_(WindowAttributes::OfPool(attrs)),
        divisor_(attrs.Bool("count_include_pad", false) ? Divisor::kPixelsAndPadding
                                                        : Divisor::kPixels) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Window window = window_.Slide(x.shape());
    Dispatch(Reals(), x.type(), [&]<class T>() {
      SetOutputAs(rt, 0, WindowSums<T>(rt, InputAs<T>(rt, 0), window, divisor_), x.type());
    });
  }

 private:
  WindowAttributes window_;
  Divisor divisor_;
};

class LpPool final : public KernelBase {
 public:
  LpPool(Attributes& attrs, int opset)
      : window_(WindowAttributes::OfPool(attrs)), p_(ReadPoolExponent(attrs, opset)) {}

  // In double, where the powers of a float seldom overflow.
  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!IsReal(x.type())) FailType(x.type());
    const Window window = window_.Slide(x.shape());
    const Tensor sums =
        WindowSums<double>(rt, Powers(rt, InputAs<double>(rt, 0), p_), window, Divisor::kNone);
    SetOutputAs(rt, 0, Powers(rt, sums, 1 / p_), x.type());
  }

 private:
  static Tensor Powers(RuntimeContext& rt, const Tensor& x, double exponent) {
    Tensor y = rt.Allocate(kDouble, x.shape());
    auto* out = y.MutableData<double>();
    for (const double value : x.Values<double>()) *out++ = std::pow(std::abs(value), exponent);
    return y;
  }

  WindowAttributes window_;
  double p_;
};

}  // namespace

double ReadPoolExponent(Attributes& attrs, int opset) {
  const double p = opset < 2 ? attrs.Float("p", 2) : static_cast<double>(attrs.Int("p", 2));
  Require(p > 0, {"p must be positive"});
  return p;
}

void RegisterSumPool() {
  Register<AveragePool>("AveragePool", {1, 1});
  Register<LpPool>("LpPool", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
