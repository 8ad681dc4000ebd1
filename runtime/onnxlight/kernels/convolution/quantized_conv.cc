// ConvInteger and QLinearConv.
#include "onnxlight/kernels/convolution/affine.h"
#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class ConvInteger final : public KernelBase {
 public:
  explicit ConvInteger(Attributes& attrs) : convolution_(attrs) {}

  void Run(RuntimeContext& rt) override {
    const Tensor x = MinusZeroPoint(rt, rt.Input(0), rt.OptionalInput(2), kWholeTensor);
    const Tensor weights = MinusZeroPoint(rt, rt.Input(1), rt.OptionalInput(3), 0);
    rt.SetOutput(0, convolution_.Apply(rt, x, weights, nullptr));
  }

 private:
  Convolution convolution_;
};

class QLinearConv final : public KernelBase {
 public:
  explicit QLinearConv(Attributes& attrs) : convolution_(attrs) {}

  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, convolution_.ApplyQuantized(rt, rt.Input(0)));
  }

 private:
  Convolution convolution_;
};

}  // namespace

Tensor Convolution::ApplyQuantized(RuntimeContext& rt, const Tensor& x) const {
  const Tensor* bias = rt.OptionalInput(8);
  if (bias != nullptr) RequireType(*bias, kInt32, "the bias");
  const Tensor sums = Apply(rt, MinusZeroPoint(rt, x, &rt.Input(2), kWholeTensor),
                            MinusZeroPoint(rt, rt.Input(3), &rt.Input(5), 0), bias);
  const Tensor scaled =
      ScaledSums(rt, sums, 1, static_cast<float>(ReadReal(rt.Input(1), "x_scale")), rt.Input(4),
                 static_cast<float>(ReadReal(rt.Input(6), "y_scale")));
  return RoundedToBytes(rt, scaled, rt.Input(7));
}

void RegisterQuantizedConv() {
  Register<ConvInteger>("ConvInteger", {2, 4});
  Register<QLinearConv>("QLinearConv", {8, 9});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
