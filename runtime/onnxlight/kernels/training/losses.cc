#include <optional>

#include "onnxlight/kernels/normalization/rows.h"
#include "onnxlight/kernels/toolkit/toolkit.h"
#include "onnxlight/kernels/training/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::training {
namespace {

class Loss : public KernelBase {
 public:
  Loss(Attributes& attrs, bool takes_logits)
      : takes_logits_(takes_logits),
        reduction_(attrs.Choice<Reduction>("reduction", {"mean", "sum", "none"})) {
    if (attrs.Has("ignore_index")) ignored_ = attrs.Int("ignore_index");
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() >= 2, {"the input must have at least 2 axes"});
    Shape shape = x.shape();
    shape.erase(1);
    RequireShape(rt.Input(1), shape, "the target");
    Require(IsInteger(rt.Input(1).type()), {"the target must hold integers"});
    if (rt.HasInput(2)) RequireShape(rt.Input(2), {x.dim(1)}, "the weight");
    Dispatch(Reals(), x.type(), [&]<class T>() {
      Tensor log_probabilities = InputAs<T>(rt, 0);
      if (takes_logits_) {
        log_probabilities = MapRows(
            rt, log_probabilities, {1},
            [](const auto* in, int64_t count, auto* out) { LogSoftmaxRow(in, count, out); });
        SetOutputAs(rt, 1, log_probabilities, x.type());
      }
      SetOutputAs(rt, 0, Reduce<T>(rt, log_probabilities), x.type());
    });
  }

 private:
  enum class Reduction : uint8_t { kMean, kSum, kNone };

  template <class T>
  Tensor Reduce(RuntimeContext& rt, const Tensor& log_probabilities) const {
    const AroundAxis view(log_probabilities.shape(), 1);
    const Tensor targets = InputAs<int64_t>(rt, 1);
    const Tensor weights = rt.HasInput(2) ? InputAs<T>(rt, 2) : Tensor();
    const T* in = log_probabilities.Data<T>();
    const T* weight_of = rt.HasInput(2) ? weights.Data<T>() : nullptr;
    Tensor losses = rt.Zeros(kTypeOf<T>, targets.shape());
    T* out = losses.MutableData<T>();
    double total = 0;
    double total_weight = 0;
    for (int64_t i = 0; i < targets.size(); ++i) {
      const int64_t target = targets.Data<int64_t>()[i];
      if (target == ignored_) continue;
      Require(target >= 0 && target < view.length,
              {"the target ", target, " is outside [0, ", view.length - 1, "]"});
      const T weight = weight_of != nullptr ? weight_of[target] : 1;
      out[i] = -weight * in[(i / view.inner * view.length + target) * view.inner + i % view.inner];
      total += out[i];
      total_weight += weight;
    }
    if (reduction_ == Reduction::kNone) return losses;
    Tensor result = rt.Allocate(kDouble, {});
    *result.MutableData<double>() = reduction_ == Reduction::kMean ? total / total_weight : total;
    return result;
  }

  bool takes_logits_;
  Reduction reduction_;
  std::optional<int64_t> ignored_;
};

struct NegativeLogLikelihoodLoss final : Loss {
  explicit NegativeLogLikelihoodLoss(Attributes& attrs) : Loss(attrs, /*takes_logits=*/false) {}
};

struct SoftmaxCrossEntropyLoss final : Loss {
  explicit SoftmaxCrossEntropyLoss(Attributes& attrs) : Loss(attrs, /*takes_logits=*/true) {}
};

}  // namespace

void RegisterLosses() {
  Register<NegativeLogLikelihoodLoss>("NegativeLogLikelihoodLoss", {2, 3});
  Register<SoftmaxCrossEntropyLoss>("SoftmaxCrossEntropyLoss", {2, 3, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::training
