// The products of quantized bytes that onnxruntime's optimizer writes.
#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/convolution/affine.h"
#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// As float. The second input is B, with a scale and a zero point that may be one for each column.
Tensor ProductWithB(RuntimeContext& rt, const Tensor& centered_a, float a_scale,
                    const Tensor& b_scale, const Tensor* b_zero_point, const Tensor* bias) {
  const Tensor& b = rt.Input(1);
  const Tensor sums =
      MatrixProduct(rt, centered_a, MinusZeroPoint(rt, b, b_zero_point, b.rank() - 1));
  Tensor y =
      ScaledSums(rt, sums, b.rank() > 1 ? sums.rank() - 1 : kWholeTensor, a_scale, b_scale, 1);
  if (bias != nullptr) AddTo(rt, y, *bias);
  return y;
}

void MatMulIntegerToFloat(RuntimeContext& rt) {
  const Tensor& a_scale = rt.Input(2);
  if (!IsReal(a_scale.type())) FailType(a_scale.type());
  const Tensor a = MinusZeroPoint(rt, rt.Input(0), rt.OptionalInput(4), kWholeTensor);
  // The optimizer does not tell the two scales apart, so either may be the one with many elements.
  const bool is_swapped = a_scale.size() != 1;
  const auto scale =
      static_cast<float>(ReadReal(rt.Input(is_swapped ? 3 : 2), "one of the scales"));
  SetOutputAs(rt, 0,
              ProductWithB(rt, a, scale, rt.Input(is_swapped ? 2 : 3), rt.OptionalInput(5),
                           rt.OptionalInput(6)),
              a_scale.type());
}

// Quantizes A as DynamicQuantizeLinear does.
void DynamicQuantizeMatMul(RuntimeContext& rt) {
  const Tensor& a = rt.Input(0);
  RequireType(a, kFloat, "A");
  float low = 0;
  float high = 0;
  for (const float value : a.Values<float>()) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  const float scale = high == low ? 1 : (high - low) / 255;
  const int32_t zero_point = NumberCast<uint8_t>(std::rint(-low / scale));
  Tensor centered = rt.Allocate(kInt32, a.shape());
  auto* out = centered.MutableData<int32_t>();
  for (const float value : a.Values<float>()) {
    *out++ =
        NumberCast<uint8_t>(std::rint(value / scale) + static_cast<float>(zero_point)) - zero_point;
  }
  rt.SetOutput(
      0, ProductWithB(rt, centered, scale, rt.Input(2), rt.OptionalInput(3), rt.OptionalInput(4)));
}

class QGemm final : public KernelBase {
 public:
  explicit QGemm(Attributes& attrs)
      : alpha_(attrs.Float("alpha", 1)),
        transpose_a_(attrs.Bool("transA", false)),
        transpose_b_(attrs.Bool("transB", false)) {}

  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(0), 2, "A");
    RequireRank(rt.Input(3), 2, "B");
    const Tensor a = MaybeTransposed(rt, rt.Input(0), transpose_a_);
    const Tensor b = MaybeTransposed(rt, rt.Input(3), transpose_b_);
    Tensor sums = MatrixProduct(rt, MinusZeroPoint(rt, a, &rt.Input(2), kWholeTensor),
                                MinusZeroPoint(rt, b, rt.OptionalInput(5), 1));
    if (rt.HasInput(6)) {
      RequireType(rt.Input(6), kInt32, "C");
      const Tensor bias = Expanded(rt, rt.Input(6), sums.shape());
      auto* sum = sums.MutableData<int32_t>();
      for (int64_t i = 0; i < sums.size(); ++i) {
        sum[i] = static_cast<int32_t>(int64_t{sum[i]} + bias.Data<int32_t>()[i]);
      }
    }
    const bool is_quantized = rt.HasInput(7);
    const Tensor y = ScaledSums(
        rt, sums, 1, alpha_ * static_cast<float>(ReadReal(rt.Input(1), "a_scale")), rt.Input(4),
        is_quantized ? static_cast<float>(ReadReal(rt.Input(7), "y_scale")) : 1);
    rt.SetOutput(0, is_quantized ? RoundedToBytes(rt, y, rt.Input(8)) : y);
  }

 private:
  float alpha_;
  bool transpose_a_;
  bool transpose_b_;
};

class QLinearConv final : public KernelBase {
 public:
  explicit QLinearConv(Attributes& attrs)
      : convolution_(attrs), channels_last_(attrs.Bool("channels_last", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!channels_last_) return rt.SetOutput(0, convolution_.ApplyQuantized(rt, x));
    const Tensor y = convolution_.ApplyQuantized(rt, WithChannelsMoved(rt, x, true));
    rt.SetOutput(0, WithChannelsMoved(rt, y, false));
  }

 private:
  Convolution convolution_;
  bool channels_last_;
};

}  // namespace

void RegisterQuantizedProducts() {
  Register("com.microsoft:DynamicQuantizeMatMul", {3, 5}, DynamicQuantizeMatMul);
  Register("com.microsoft:MatMulIntegerToFloat", {4, 7}, MatMulIntegerToFloat);
  Register<QGemm>("com.microsoft:QGemm", {5, 9});
  Register<QLinearConv>("com.microsoft:QLinearConv", {8, 9});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
