// One step of gradient descent. A rule has kStates numbers of state for each parameter, and its
// Step(rate, count) gives the function that updates one parameter.
#include <array>
#include <cmath>
#include <utility>

#include "onnxlight/kernels/toolkit/toolkit.h"
#include "onnxlight/kernels/training/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::training {
namespace {

class Adagrad {
 public:
  static constexpr int kStates = 1;

  explicit Adagrad(Attributes& attrs)
      : decay_(attrs.Float("decay_factor", 0)), epsilon_(attrs.Float("epsilon", 1e-6F)) {}

  auto Step(double rate, double count) const {
    return [this, decayed = rate / (1 + count * decay_)](double x, double gradient, double* state) {
      double& squares = state[0];
      squares += gradient * gradient;
      return x - decayed * gradient / (std::sqrt(squares) + epsilon_);
    };
  }

 private:
  double decay_;
  double epsilon_;
};

class Adam {
 public:
  static constexpr int kStates = 2;

  explicit Adam(Attributes& attrs)
      : alpha_(attrs.Float("alpha", 0.9F)),
        beta_(attrs.Float("beta", 0.999F)),
        epsilon_(attrs.Float("epsilon", 1e-6F)),
        shrink_(attrs.Float("norm_coefficient_post", 0)) {}

  auto Step(double rate, double count) const {
    // Makes up for averages that start at zero.
    if (count > 0) rate *= std::sqrt(1 - std::pow(beta_, count)) / (1 - std::pow(alpha_, count));
    return [this, rate](double x, double gradient, double* state) {
      double& mean = state[0];
      double& mean_square = state[1];
      mean = alpha_ * mean + (1 - alpha_) * gradient;
      mean_square = beta_ * mean_square + (1 - beta_) * gradient * gradient;
      return (1 - shrink_) * (x - rate * mean / (std::sqrt(mean_square) + epsilon_));
    };
  }

 private:
  double alpha_;
  double beta_;
  double epsilon_;
  double shrink_;
};

class Momentum {
 public:
  static constexpr int kStates = 1;

  explicit Momentum(Attributes& attrs)
      : alpha_(attrs.Float("alpha")),
        beta_(attrs.Float("beta")),
        is_nesterov_(attrs.Choice("mode", {"standard", "nesterov"}) == 1) {}

  auto Step(double rate, double count) const {
    return [this, rate, share = count > 0 ? beta_ : 1](double x, double gradient, double* state) {
      double& velocity = state[0];
      velocity = alpha_ * velocity + share * gradient;
      return x - rate * (is_nesterov_ ? gradient + alpha_ * velocity : velocity);
    };
  }

 private:
  double alpha_;
  double beta_;
  bool is_nesterov_;
};

// After the rate and the count, the inputs are all parameters, all gradients, and all of each
// state. The outputs are the same without the gradients.
template <class Rule>
class Optimizer final : public KernelBase {
 public:
  explicit Optimizer(Attributes& attrs)
      : rule_(attrs),
        regularization_(attrs.Float("norm_coefficient", 0)),
        tensors_((attrs.input_count() - 2) / kGroups) {
    Require(attrs.input_count() == 2 + kGroups * tensors_,
            {"after R and T, each parameter needs ", kGroups, " inputs"});
    Require(attrs.output_count() == (kGroups - 1) * tensors_,
            {"the node must have ", (kGroups - 1) * tensors_, " outputs"});
  }

  void Run(RuntimeContext& rt) override {
    const double rate = ReadReal(rt.Input(0), "R");
    const auto count = static_cast<double>(ReadInt(rt.Input(1), "T"));
    for (int i = 0; i < tensors_; ++i) {
      Dispatch(Reals(), rt.Input(2 + i).type(), [&]<class T>() { Update<T>(rt, i, rate, count); });
    }
  }

 private:
  static constexpr int kGroups = 2 + Rule::kStates;

  template <class T>
  void Update(RuntimeContext& rt, int tensor, double rate, double count) const {
    std::array<Tensor, kGroups> inputs;
    Shape shape;
    for (int group = 0; group < kGroups; ++group) {
      inputs[group] = rt.Input(2 + group * tensors_ + tensor);
      shape = BroadcastShapes(shape, inputs[group].shape());
    }
    std::array<const T*, kGroups> in{};
    std::array<T*, kGroups - 1> out{};
    for (int group = 0; group < kGroups; ++group) {
      inputs[group] = Expanded(rt, inputs[group], shape);
      in[group] = inputs[group].template Data<T>();
      if (group > 0) out[group - 1] = rt.Output<T>((group - 1) * tensors_ + tensor, shape);
    }
    const auto step = rule_.Step(rate, count);
    rt.ParallelFor(inputs[0].size(), 20, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        double state[Rule::kStates];
        for (int k = 0; k < Rule::kStates; ++k) state[k] = in[2 + k][i];
        out[0][i] = static_cast<T>(step(in[0][i], in[1][i] + regularization_ * in[0][i], state));
        for (int k = 0; k < Rule::kStates; ++k) out[1 + k][i] = static_cast<T>(state[k]);
      }
    });
  }

  Rule rule_;
  double regularization_;
  int tensors_;
};

}  // namespace

void RegisterOptimizers() {
  Register<Optimizer<Adagrad>>("ai.onnx.preview.training:Adagrad", {5, kMany, kMany});
  Register<Optimizer<Adam>>("ai.onnx.preview.training:Adam", {6, kMany, kMany});
  Register<Optimizer<Momentum>>("ai.onnx.preview.training:Momentum", {5, kMany, kMany});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::training
