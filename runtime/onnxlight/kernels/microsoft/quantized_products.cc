// The products of quantized bytes that onnxruntime's optimizer writes.
#include "onnxlight/kernels/convolution/affine.h"
#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/microsoft/inner_node.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/map_elements.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A parameter of one element applies to a result of any rank.
Tensor ScalarIfSingle(const Tensor& x) { return x.size() == 1 ? x.Reshaped({}) : x; }

// From int32 to float: sums * (a_scale * b_scale) + bias, with all three broadcast.
Tensor Dequantized(RuntimeContext& rt, const Tensor& sums, const Tensor& a_scale,
                   const Tensor& b_scale, const Tensor* bias) {
  const Tensor first = ScalarIfSingle(a_scale);
  const Tensor second = ScalarIfSingle(b_scale);
  Tensor factors =
      WideCopy(rt, Expanded(rt, first, BroadcastShapes(first.shape(), second.shape())));
  MultiplyBy(rt, factors, second);
  Tensor y = Convert(rt, sums, kFloat);
  MultiplyBy(rt, y, factors);
  if (bias != nullptr) AddTo(rt, y, ScalarIfSingle(*bias));
  return y;
}

class MatMulIntegerToFloat final : public KernelBase {
 public:
  MatMulIntegerToFloat(Attributes& /*attrs*/, int /*opset*/, RuntimeContext& rt)
      : product_(NodeDraft("MatMulInteger", 10)
                     .Forwarded(rt, 0)
                     .Forwarded(rt, 1)
                     .Forwarded(rt, 4)
                     .Forwarded(rt, 5)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor y =
        Dequantized(rt, product_.Run(rt), rt.Input(2), rt.Input(3), rt.OptionalInput(6));
    SetOutputAs(rt, 0, y, rt.Input(2).type());
  }

 private:
  InnerNode product_;
};

class DynamicQuantizeMatMul final : public KernelBase {
 public:
  DynamicQuantizeMatMul(Attributes& /*attrs*/, int /*opset*/, RuntimeContext& rt)
      : product_(NodeDraft("MatMulInteger", 10)
                     .Argument()
                     .Forwarded(rt, 1)
                     .Argument()
                     .Forwarded(rt, 3)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    RequireType(a, kFloat, "A");
    const ByteGrid grid(a.Values<float>());
    const Tensor codes =
        MapElements<float, uint8_t>(rt, a, kUint8, [grid](float x) { return grid.CodeOf(x); });
    const Tensor sums = product_.Run(rt, {codes, Tensor::Of<uint8_t>({}, {grid.zero_point})});
    const Tensor scale = Tensor::Of<float>({}, {grid.scale});
    rt.SetOutput(0, Dequantized(rt, sums, scale, rt.Input(2), rt.OptionalInput(4)));
  }

 private:
  InnerNode product_;
};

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
  Register<DynamicQuantizeMatMul>("com.microsoft:DynamicQuantizeMatMul", {3, 5});
  Register<MatMulIntegerToFloat>("com.microsoft:MatMulIntegerToFloat", {4, 7});
  Register<QGemm>("com.microsoft:QGemm", {5, 9});
  Register<QLinearConv>("com.microsoft:QLinearConv", {8, 9});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
