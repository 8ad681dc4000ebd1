// The elementwise steps around the linear attention and the experts of recent language models.
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/normalization/layer_norm.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void GatedAdd(RuntimeContext& rt) {
  if (rt.HasInput(3)) Fail(wire::kUnsupported, {"gate_weight is not supported on the CPU"});
  const DataType type = rt.Input(0).type();
  RequireShape(rt.Input(1), rt.Input(0).shape(), "Y");
  Tensor gated = FloatCopy(rt, 1);
  MultiplyBy(rt, gated, rt.Input(2));
  Tensor sum = FloatCopy(rt, 0);
  AddTo(rt, sum, Convert(rt, gated, type));  // The product is rounded, as by a Mul of its own.
  SetOutputAs(rt, 0, sum, type);
}

void LinearAttentionGate(RuntimeContext& rt) {
  const DataType type = rt.Input(0).type();
  Tensor decay = FloatCopy(rt, 0);
  AddTo(rt, decay, rt.Input(1));
  for (float& x : decay.MutableValues<float>()) x = SoftplusOf(x);
  MultiplyBy(rt, decay, rt.Input(2));
  SetOutputAs(rt, 0, decay, type);
  if (!rt.HasOutput(1)) return;
  Tensor rate = FloatCopy(rt, 3);
  RequireShape(rate, decay.shape(), "b");
  for (float& x : rate.MutableValues<float>()) x = SigmoidOf(x);
  SetOutputAs(rt, 1, rate, type);
}

class GatedRmsNorm final : public KernelBase {
 public:
  explicit GatedRmsNorm(Attributes& attrs)
      : norm_{false, -1, attrs.Float("epsilon", 1e-5F)},
        is_silu_(attrs.Choice("activation", {"silu", "swish", "sigmoid"}) != 2) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& scale = rt.Input(1);
    RequireRank(scale, 1, "scale");
    Require(x.rank() > 0 && !scale.empty() && x.dim(-1) % scale.size() == 0,
            {"the rows of X do not split into groups of ", scale.size()});
    Tensor y = FloatCopy(rt, 2);
    RequireShape(y, x.shape(), "gate");
    for (float& gate : y.MutableValues<float>()) gate = SigmoidOf(gate) * (is_silu_ ? gate : 1);
    const Tensor groups = x.Reshaped({x.size() / scale.size(), scale.size()});
    MultiplyBy(rt, y, norm_.Apply(rt, groups, scale, nullptr).y.Reshaped(x.shape()));
    SetOutputAs(rt, 0, y, x.type());
  }

 private:
  LayerNorm norm_;
  bool is_silu_;
};

}  // namespace

void RegisterGates() {
  Register("com.microsoft:GatedAdd", {3, 4}, GatedAdd);
  Register("com.microsoft:LinearAttentionGate", {3, 4, 2}, LinearAttentionGate);
  Register<GatedRmsNorm>("com.microsoft:GatedRMSNorm", {3, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
