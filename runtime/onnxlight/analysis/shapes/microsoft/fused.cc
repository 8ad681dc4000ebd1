// Standard operators that onnxruntime has fused with their neighbours.
#include <algorithm>

#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft {
namespace {

std::optional<Sizes> FusedOperand(RuleContext& c, size_t input, const std::string& letter) {
  if (c.Shape(input) == nullptr) return std::nullopt;
  Sizes shape = *c.Shape(input);
  if (c.Int("transBatch" + letter, 0) != 0) {
    c.Require(shape.size() >= 3, {"transBatch", letter, " needs a rank of 3 or more"});
    // From [rows, batch..., columns].
    std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  }
  if (c.Int("trans" + letter, 0) != 0 && shape.size() > 1) std::swap(shape.end()[-2], shape.back());
  return shape;
}

void FusedMatMul(RuleContext& c) {
  const std::optional<Sizes> a = FusedOperand(c, 0, "A");
  const std::optional<Sizes> b = FusedOperand(c, 1, "B");
  if (a && b) SetResult(c, MatMulShape(c, &*a, &*b));
}

void SkipLayerNormalization(RuleContext& c) {
  SameAsInput(c);
  for (size_t output : {1, 2}) {
    c.Output(output) = Type::Tensor(tensors::kFloat, StatisticsShape(c, c.Shape(0), -1));
  }
  c.CopyShape(0, 3);
}

}  // namespace

void AddFused(RuleSet rules) {
  rules.Add("BiasGelu FastGelu Gelu QuickGelu", SameAsInput);
  rules.Add("FusedConv",
            [](RuleContext& c) { SetResult(c, ConvShape(c, c.Shape(0), c.Shape(1))); });
  rules.Add("FusedGemm", [](RuleContext& c) { c.SetShape(0, GemmShape(c, 0, 1)); });
  rules.Add("FusedMatMul", FusedMatMul);
  rules.Add("SkipLayerNormalization SkipSimplifiedLayerNormalization", SkipLayerNormalization);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft
