// onnxruntime's forms of layer normalization.
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/normalization/layer_norm.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <bool kCentered>
class SkipLayerNormalization final : public KernelBase {
 public:
  explicit SkipLayerNormalization(Attributes& attrs)
      : norm_{kCentered, -1, attrs.Float("epsilon", 1e-12F)} {}

  void Run(RuntimeContext& rt) override {
    constexpr int kBias = kCentered ? 4 : 3;
    const DataType type = rt.Input(0).type();
    Tensor sum = WideCopy(rt, rt.Input(0));
    AddTo(rt, sum, rt.Input(1));
    if (rt.HasInput(kBias)) AddTo(rt, sum, rt.Input(kBias));
    const LayerNorm::Result result =
        norm_.Apply(rt, sum, rt.Input(2), kCentered ? rt.OptionalInput(3) : nullptr);
    SetOutputAs(rt, 0, result.y, type);
    SetOutputAs(rt, 1, result.mean, kFloat);
    SetOutputAs(rt, 2, result.inverse_deviation, kFloat);
    SetOutputAs(rt, 3, sum, type);
  }

 private:
  LayerNorm norm_;
};

class SimplifiedLayerNormalization final : public KernelBase {
 public:
  explicit SimplifiedLayerNormalization(Attributes& attrs)
      : norm_{false, attrs.Int("axis", -1), attrs.Float("epsilon", 1e-5F)},
        stash_type_(attrs.Type("stash_type", kFloat)) {
    Require(IsReal(stash_type_), {"stash_type must be a floating-point type"});
  }

  void Run(RuntimeContext& rt) override {
    const LayerNorm::Result result = norm_.Apply(rt, rt.Input(0), rt.Input(1), nullptr);
    SetOutputAs(rt, 0, result.y, rt.Input(1).type());
    SetOutputAs(rt, 1, result.inverse_deviation, stash_type_);
  }

 private:
  LayerNorm norm_;
  DataType stash_type_;
};

}  // namespace

void RegisterSkipLayerNorm() {
  Register<SkipLayerNormalization<true>>("com.microsoft:SkipLayerNormalization", {3, 5, 4});
  Register<SkipLayerNormalization<false>>("com.microsoft:SkipSimplifiedLayerNormalization",
                                          {3, 4, 4});
  // onnxruntime keeps this one in the default domain.
  Register<SimplifiedLayerNormalization>("SimplifiedLayerNormalization", {2, 2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
