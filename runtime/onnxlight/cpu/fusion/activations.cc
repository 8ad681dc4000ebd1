#include "onnxlight/cpu/fusion/activations.h"

#include <cmath>
#include <numbers>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

Pattern Gelu(const Pattern& x) {
  return x * 0.5 * (1 + Op("Erf", (x / std::numbers::sqrt2).Shared()));
}

Pattern TanhGelu(const Pattern& x) {
  const double a = std::sqrt(2 / std::numbers::pi);
  const double b = 0.044715;
  const auto squared = [&](double factor) { return factor * x * x | factor * Op("Pow", x, 2); };
  const auto cubed = [&](double factor) { return factor * x * x * x | factor * Op("Pow", x, 3); };
  // One polynomial, with and without its common factors in front.
  const Pattern polynomial = a * (x + cubed(b)) | a * x * (1 + squared(b)) |
                             (a * x + cubed(a * b)) | x * (a + squared(a * b));
  return x * 0.5 * (1 + Op("Tanh", polynomial.Shared()));
}

Pattern Sloped(const Pattern& x) {
  return (x | x * Scalar("factor") | x / Scalar("divisor")).Shared();
}

float SlopeIn(const Match& match) {
  if (match.has("divisor")) return static_cast<float>(1 / match.number("divisor"));
  return match.has("factor") ? static_cast<float>(match.number("factor")) : 1;
}

bool HasFiniteSlope(const Match& match) { return std::isfinite(SlopeIn(match)); }

Pattern Silu(const Pattern& x) { return (x * Op("Sigmoid", Sloped(x))).If(HasFiniteSlope); }

Pattern HardSwish(const Pattern& x) {
  const Pattern gate = Op("HardSigmoid", Sloped(x)).Knowing({"alpha", "beta"}).As("gate");
  return (x * gate).If(HasFiniteSlope);
}

Pattern Mish(const Pattern& x) { return x * Op("Tanh", Op("Softplus", x)); }

Activation SpelledOut(const Match& match) {
  if (match.has("gelu")) return {Activation::kGelu};
  if (match.has("tanh gelu")) return {Activation::kGeluTanh};
  if (match.has("silu")) return {Activation::kSilu, SlopeIn(match)};
  if (match.has("mish")) return {Activation::kMish};
  if (match.has("clipped swish")) return {Activation::kHardSwish, 1.0F / 6, 0.5F};
  const ir::Node& gate = *match.node("gate");
  return {Activation::kHardSwish, SlopeIn(match) * gate.Float("alpha", 0.2F),
          gate.Float("beta", 0.5F)};
}

void FuseSpelledOut(Rewriter& rewriter, const Match& match) {
  rewriter.Fuse(match.root(), "Activation", {match["x"]},
                {{"activation", SpelledOut(match).AsAttribute()}});
}

Activation BoundsOf(const ir::Node& clip) {
  constexpr float kLargest = std::numeric_limits<float>::max();
  if (clip.opset() < 11) {
    return {Activation::kClamp, clip.Float("min", -kLargest), clip.Float("max", kLargest)};
  }
  const double low = ir::pattern::NumberIn(clip.input(1)).value_or(-kLargest);
  const double high = ir::pattern::NumberIn(clip.input(2)).value_or(kLargest);
  return {Activation::kClamp, static_cast<float>(low), static_cast<float>(high)};
}

Pattern Clipped(const Pattern& x) {
  const auto is_old = [](const ir::Node& clip) { return clip.opset() < 11; };
  const auto is_ordered = [](const ir::Node& clip) {
    const Activation bounds = BoundsOf(clip);
    return bounds.alpha <= bounds.beta;
  };
  const Pattern bound = Scalar().OrSkipped();
  return (Op("Clip", x).Knowing({"min", "max"}).If(is_old) |
          Op("Clip", x, bound, bound).If(std::not_fn(is_old)))
      .If(is_ordered);
}

// HardSwish as Paddle and TensorFlow write it.
Pattern ClippedSwish(const Pattern& x) {
  const auto is_relu6 = [](const ir::Node& clip) {
    const Activation bounds = BoundsOf(clip);
    return bounds.alpha == 0 && bounds.beta == 6;
  };
  return x * Clipped(x + 3).If(is_relu6) * (1.0 / 6);
}

}  // namespace

void FuseActivations(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Erf", "Tanh", "Sigmoid", "HardSigmoid", "Clip"})) return;
  static const Pattern x = Any("x");
  static const Pattern spelled_out = Gelu(x).As("gelu") | TanhGelu(x).As("tanh gelu") |
                                     Silu(x).As("silu") | HardSwish(x) | Mish(x).As("mish") |
                                     ClippedSwish(x).As("clipped swish");
  rewriter.Apply("an activation", spelled_out, FuseSpelledOut);
}

Pattern Activated(const Pattern& x) {
  return (Op("Relu", x) | Op("Sigmoid", x) | Op("Tanh", x) | Op("HardSwish", x) | Op("Erf", x) |
          Op("Exp", x) | Op("Sqrt", x) | Clipped(x) | Op("LeakyRelu", x).Knowing({"alpha"}) |
          Op("Swish", x).Knowing({"alpha"}) | Op("HardSigmoid", x).Knowing({"alpha", "beta"}) |
          Op("Gelu", x).Knowing({"approximate"}) | Op("PRelu", x, Scalar()) | Op("Mish", x) |
          Op("Softplus", x) | Op("Elu", x).Knowing({"alpha"}) |
          Op("Selu", x).Knowing({"alpha", "gamma"}) |
          Op({"Activation", kFusedDomain}, x).Knowing({"activation", kOriginalAttribute}))
      .As("activation");
}

Activation ActivationIn(const Match& match) {
  const ir::Node* node = match.node("activation");
  if (node == nullptr) return {};
  if (node->Is("Clip")) return BoundsOf(*node);
  if (node->Is("PRelu")) {
    const double slope = ir::pattern::NumberIn(node->input(1)).value_or(0);
    return {Activation::kLeakyRelu, static_cast<float>(slope)};
  }
  const NodeProto proto = WithAttributes(*node);
  Attributes attrs(proto);
  if (node->domain() == kFusedDomain) return Activation::Read(attrs);
  const std::optional<Activation> activation = Activation::Of(node->op_type(), attrs);
  if (!activation) Fail({node->Describe(), " is no activation"});
  return *activation;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
