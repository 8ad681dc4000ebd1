// FusedConv, FusedGemm and FusedMatMul.
#include <numeric>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/kernels/convolution/convolve.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/recurrent/activation.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void SetActivated(RuntimeContext& rt, const std::optional<Activation>& activation, Tensor& y) {
  Activate(activation, y);
  SetOutputAs(rt, 0, y, rt.Input(0).type());
}

class FusedConv final : public KernelBase {
 public:
  explicit FusedConv(Attributes& attrs)
      : convolution_(attrs), activation_(ReadConvActivation(attrs)) {}

  void Run(RuntimeContext& rt) override {
    Tensor y = convolution_.Apply(rt, rt.Input(0), rt.Input(1), rt.OptionalInput(2));
    if (rt.HasInput(3)) AddTo(rt, y, rt.Input(3));
    SetActivated(rt, activation_, y);
  }

 private:
  Convolution convolution_;
  std::optional<Activation> activation_;
};

// alpha * A * B, with either transposed.
class ScaledProduct {
 public:
  explicit ScaledProduct(Attributes& attrs)
      : alpha_(attrs.Float("alpha", 1)),
        transpose_a_(attrs.Bool("transA", false)),
        transpose_b_(attrs.Bool("transB", false)) {}

  Tensor Apply(RuntimeContext& rt, const Tensor& a, const Tensor& b) const {
    RequireType(b, a.type(), "B");
    Tensor y = MatrixProduct(rt, MaybeTransposed(rt, a, transpose_a_),
                             MaybeTransposed(rt, b, transpose_b_));
    Dispatch(Reals(), y.type(), [&]<class T>() {
      for (T& value : y.MutableValues<T>()) value *= alpha_;
    });
    return y;
  }

 private:
  float alpha_;
  bool transpose_a_;
  bool transpose_b_;
};

class FusedGemm final : public KernelBase {
 public:
  explicit FusedGemm(Attributes& attrs) : product_(attrs), beta_(attrs.Float("beta", 1)) {
    std::vector<float> alphas;
    std::vector<float> betas;
    if (attrs.Has("activation_alpha")) alphas.push_back(attrs.Float("activation_alpha"));
    if (attrs.Has("activation_beta")) betas.push_back(attrs.Float("activation_beta"));
    if (attrs.Has("activation_gamma")) betas.push_back(attrs.Float("activation_gamma"));
    std::span<const float> alpha = alphas;
    std::span<const float> beta = betas;
    const std::string name = attrs.String("activation", "");
    if (!name.empty()) activation_.emplace(name, alpha, beta);
  }

  void Run(RuntimeContext& rt) override {
    RequireRank(rt.Input(0), 2, "A");
    RequireRank(rt.Input(1), 2, "B");
    Tensor y = product_.Apply(rt, rt.Input(0), rt.Input(1));
    if (rt.HasInput(2) && beta_ != 0) AddTo(rt, y, rt.Input(2), beta_);
    SetActivated(rt, activation_, y);
  }

 private:
  ScaledProduct product_;
  float beta_;
  std::optional<Activation> activation_;
};

class FusedMatMul final : public KernelBase {
 public:
  explicit FusedMatMul(Attributes& attrs)
      : product_(attrs),
        rows_first_a_(attrs.Bool("transBatchA", false)),
        rows_first_b_(attrs.Bool("transBatchB", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor y = product_.Apply(rt, BatchFirst(rt, rt.Input(0), rows_first_a_),
                                    BatchFirst(rt, rt.Input(1), rows_first_b_));
    SetOutputAs(rt, 0, y, rt.Input(0).type());
  }

 private:
  // From [rows, batch..., columns].
  static Tensor BatchFirst(RuntimeContext& rt, const Tensor& x, bool rows_first) {
    if (!rows_first) return x;
    Require(x.rank() >= 3, {"transBatchA and transBatchB need inputs of rank 3 or more"});
    Shape order = Shape::Filled(x.rank() - 1, 0);
    std::iota(order.begin(), order.end(), 1);
    order.insert(x.rank() - 2, 0);
    return Transposed(rt, x, order);
  }

  ScaledProduct product_;
  bool rows_first_a_;
  bool rows_first_b_;
};

}  // namespace

void RegisterFusedOperators() {
  Register<FusedConv>("com.microsoft:FusedConv", {2, 4});
  Register<FusedGemm>("com.microsoft:FusedGemm", {2, 3});
  Register<FusedMatMul>("com.microsoft:FusedMatMul", {2, 2});
  Register<FusedMatMul>("com.microsoft:TransposeMatMul", {2, 2});  // Its first name.
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
