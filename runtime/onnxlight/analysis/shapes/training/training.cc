// Losses, optimizers and Gradient.
#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

bool KeepsEachLoss(RuleContext& c) { return c.String("reduction", "mean") == "none"; }

void NegativeLogLikelihoodLoss(RuleContext& c) {
  if (!KeepsEachLoss(c)) c.SetShape(0, {});
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 2);
  if (x == nullptr) return;
  const Sizes targets = c.Match(1, Joined({x->front()}, Part(*x, 2)));
  // Runtimes read only the weights that the targets name.
  c.RequireStrictly(!Clash(c.Shape(2, 1)[0], (*x)[1]), {"it needs one weight for each class"});
  if (KeepsEachLoss(c)) c.SetShape(0, targets);
}

void SoftmaxCrossEntropyLoss(RuleContext& c) {
  KeepsEachLoss(c) ? c.CopyShape(1, 0) : c.SetShape(0, {});
  c.CopyShape(0, 1);
}

// After the rate and the step come the tensors, their gradients, and `kStates` lists of states.
// The outputs are the tensors and the states.
template <size_t kStates>
void Optimizer(RuleContext& c) {
  c.Require(c.input_count() >= 2 && (c.input_count() - 2) % (kStates + 2) == 0,
            {"each tensor needs a gradient and ", kStates, " state(s)"});
  const size_t count = (c.input_count() - 2) / (kStates + 2);
  c.Require(c.output_count() >= count * (kStates + 1),
            {"has ", c.output_count(), " outputs; expected ", count * (kStates + 1)});
  for (size_t i = 0; i < count * (kStates + 1); ++i) {
    const Type& source = c.Input(i < count ? 2 + i : 2 + count + i);
    c.Output(i) = Type::Tensor(source.element_type, source.shape);
  }
}

// The first inputs are the values of `xs`, and each has a gradient like itself.
void Gradient(RuleContext& c) {
  for (size_t i = 0; i < c.output_count(); ++i) {
    c.Output(i) = Type::Tensor(c.Input(i).element_type, c.Input(i).shape);
  }
}

}  // namespace

void AddTrainingRules(RuleSet rules) {
  rules.Add("NegativeLogLikelihoodLoss", NegativeLogLikelihoodLoss);
  rules.Add("SoftmaxCrossEntropyLoss", SoftmaxCrossEntropyLoss);
  const RuleSet training = rules.In("ai.onnx.preview.training");
  training.Add("Adagrad Momentum", Optimizer<1>);
  training.Add("Adam", Optimizer<2>);
  training.Add("Gradient", Gradient);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
