// Operators that ONNX called experimental and dropped in version 1.5. Converters of that time wrote
// them, and onnxruntime still runs them.
#include <span>
#include <vector>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/slices.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

Activation MakeActivation(const char* name, float alpha, float beta) {
  std::span<const float> alphas(&alpha, 1);
  std::span<const float> betas(&beta, 1);
  return {name, alphas, betas};
}

Activation ReadAffine(Attributes& attrs) {
  return MakeActivation("Affine", attrs.Float("alpha", 1), attrs.Float("beta", 0));
}

Activation ReadParametricSoftplus(Attributes& attrs) {
  return MakeActivation("ParametricSoftplus", attrs.Float("alpha"), attrs.Float("beta"));
}

Activation ReadScaledTanh(Attributes& attrs) {
  return MakeActivation("ScaledTanh", attrs.Float("alpha"), attrs.Float("beta"));
}

// Adding -0 changes no value, not even a 0.
Activation ReadScaling(Attributes& attrs) {
  return MakeActivation("Affine", attrs.Float("scale", 1), -0.0F);
}

template <Activation (*Read)(Attributes&)>
class ActivationKernel final : public KernelBase {
 public:
  explicit ActivationKernel(Attributes& attrs) : activation_(Read(attrs)) {}

  void Run(RuntimeContext& rt) override {
    Tensor y = WideCopy(rt, rt.Input(0));
    Activate(activation_, y);
    SetOutputAs(rt, 0, y, rt.Input(0).type());
  }

 private:
  Activation activation_;
};

class ImageScaler final : public KernelBase {
 public:
  explicit ImageScaler(Attributes& attrs) : scaling_(ReadScaling(attrs)) {
    const std::vector<float> bias = attrs.Floats("bias");
    bias_ = Tensor::Of<float>({std::ssize(bias), 1, 1}, bias);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 4, "the input");
    Tensor y = WideCopy(rt, x);
    Activate(scaling_, y);
    if (!bias_.empty()) {
      RequireSize(bias_, x.dim(1), "bias");
      AddTo(rt, y, bias_);
    }
    SetOutputAs(rt, 0, y, x.type());
  }

 private:
  Activation scaling_;
  Tensor bias_;
};

class Crop final : public KernelBase {
 public:
  explicit Crop(Attributes& attrs) : border_(attrs.Ints("border")), sizes_(attrs.Ints("scale")) {
    Require(border_.rank() == 4, {"border must have 4 entries"});
    Require(sizes_.empty() || sizes_.rank() == 2, {"scale must have 2 entries"});
  }

  void Run(RuntimeContext& rt) override {
    Tensor y = rt.Input(0);
    RequireRank(y, 4, "the input");
    for (int axis = 0; axis < 2; ++axis) {
      const int64_t length = y.dim(2 + axis);
      const int64_t before = border_[1 - axis];
      const int64_t after = border_[3 - axis];
      Require(before >= 0 && after >= 0 && before <= length - after,
              {"the borders ", before, " and ", after, " do not fit an axis of length ", length});
      const int64_t kept = sizes_.empty() ? length - before - after : sizes_[axis];
      Require(kept >= 0 && kept <= length - before,
              {"scale has ", kept, ", and ", length - before, " pixels follow the border"});
      y = SliceAlong(rt, y, 2 + axis, before, kept);
    }
    rt.SetOutput(0, y);
  }

 private:
  Shape border_;  // Left, top, right, bottom.
  Shape sizes_;   // Height and width.
};

}  // namespace

void RegisterExperimentalOperators() {
  Register<ActivationKernel<ReadAffine>>("Affine", {1, 1});
  Register<Crop>("Crop", {1, 1});
  Register<ImageScaler>("ImageScaler", {1, 1});
  Register<ActivationKernel<ReadParametricSoftplus>>("ParametricSoftplus", {1, 1});
  Register<ActivationKernel<ReadScaling>>("Scale", {1, 1});
  Register<ActivationKernel<ReadScaledTanh>>("ScaledTanh", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
