// onnxruntime's normalizations of a sum.
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class SkipNorm final : public TunedKernel {
 public:
  SkipNorm(Attributes& attrs, bool centered)
      : centered_(centered), epsilon_(attrs.Float("epsilon", 1e-12F)) {}

 private:
  enum Input : uint8_t { kStream, kSkip, kScale, kShift };
  static constexpr int kSumOutput = 3;

  bool TryRun(RuntimeContext& rt) override {
    const int bias_input = centered_ ? kShift + 1 : kShift;
    const Tensor& x = rt.Input(kStream);
    if (!HasFloatInputs(rt, bias_input + 1) || x.empty() || x.rank() == 0 ||
        !BroadcastsTo(rt.Input(kSkip).shape(), x.shape())) {
      return false;
    }
    const int64_t length = x.dim(-1);
    for (int input = kScale; input <= bias_input; ++input) {
      if (rt.HasInput(input) && rt.Input(input).shape() != Shape{length}) return false;
    }
    Tensor sum = Added(rt, *FloatInput(rt, kStream).tensor(), *FloatInput(rt, kSkip).tensor());
    if (rt.HasInput(bias_input)) sum = Added(rt, sum, *FloatInput(rt, bias_input).tensor());
    const FloatInput scale(rt, kScale);
    const FloatInput shift(rt, centered_ ? rt.OptionalInput(kShift) : nullptr);
    Tensor y = rt.Allocate(kFloat, x.shape());
    NormalizeEachRow(rt, sum.Data<float>(), y.MutableData<float>(), x.size() / length, length,
                     centered_, epsilon_, scale.data(), shift.data());
    if (rt.HasOutput(kSumOutput)) {
      rt.SetOutput(kSumOutput, x.type() == kFloat ? std::move(sum) : OtherPrecision(rt, sum));
    }
    SetFloatOutput(rt, std::move(y), x.type());
    return true;
  }

  bool centered_;
  float epsilon_;
};

template <bool kCentered>
TunedKernel* MakeSkipNorm(Attributes& attrs, RuntimeContext& rt) {
  if (rt.HasOutput(1) || rt.HasOutput(2)) return Decline(rt, "its statistics are asked for");
  return new SkipNorm(attrs, kCentered);
}

}  // namespace

void RegisterSkipNorms(Backend& backend) {
  Replace(backend, "com.microsoft:SkipLayerNormalization", MakeSkipNorm<true>);
  Replace(backend, "com.microsoft:SkipSimplifiedLayerNormalization", MakeSkipNorm<false>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
