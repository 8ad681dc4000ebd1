// Fused and quantized matrix products.
#include <algorithm>
#include <utility>

#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void PlainProduct(RuleContext& c) { SetResult(c, MatMulShape(c, c.Shape(0), c.Shape(1))); }

void MatMulInteger16(RuleContext& c) {
  const int32_t a = c.Input(0).element_type;
  const int32_t b = c.Input(1).element_type;
  if (a == tensors::kInt16 || b == tensors::kInt16) c.SetElementType(0, tensors::kInt32);
  if (a == tensors::kUint16 && b == tensors::kUint16) c.SetElementType(0, tensors::kUint32);
  PlainProduct(c);
}

Sizes TransposedFactor(RuleContext& c, Sizes shape, const char* of_batch, const char* of_matrix) {
  if (c.Int(of_batch, 0) != 0) {
    c.Require(shape.size() >= 3, {of_batch, " needs an input of rank 3 or more"});
    std::rotate(shape.begin(), shape.begin() + 1, shape.end() - 1);
  }
  if (c.Int(of_matrix, 0) != 0 && shape.size() >= 2)
    std::swap(shape.back(), shape[shape.size() - 2]);
  return shape;
}

void FusedMatMul(RuleContext& c) {
  if (c.Shape(0) == nullptr || c.Shape(1) == nullptr) return;
  const Sizes a = TransposedFactor(c, *c.Shape(0), "transBatchA", "transA");
  const Sizes b = TransposedFactor(c, *c.Shape(1), "transBatchB", "transB");
  SetResult(c, MatMulShape(c, &a, &b));
}

void QGemm(RuleContext& c) {
  c.SetElementType(0, c.HasInput(8) ? c.Input(8).element_type : tensors::kFloat);
  c.SetShape(0, GemmShape(c, 0, 3));
}

void ProductWithPackedWeights(RuleContext& c) {
  Sizes weights = {c.Int("K"), c.Int("N")};
  if (c.Int("transB", 1) == 0) std::swap(weights[0], weights[1]);
  c.Require(!IsNegative(weights[0]) && !IsNegative(weights[1]), {"K or N is negative"});
  SetResult(c, MatMulShape(c, c.Shape(0), &weights));
}

void CDist(RuleContext& c) {
  const Sizes a = c.Shape(0, 2);
  c.SetShape(0, {a[0], c.Match(1, {{}, a[1]})[0]});
}

void DynamicQuantizeLstm(RuleContext& c) {
  const int directions = c.String("direction") == "bidirectional" ? 2 : 1;
  const Sizes x = c.Shape(0, 3);
  const Size hidden = c.Has("hidden_size") ? c.Int("hidden_size") : c.Shape(2, 3)[1];
  c.SetShape(0, {x[0], directions, x[1], hidden});
  for (size_t state : {1, 2}) c.SetShape(state, {directions, x[1], hidden});
}

}  // namespace

void AddMicrosoftProductRules(RuleSet rules) {
  rules.Add("DynamicQuantizeMatMul MatMulIntegerToFloat", PlainProduct);
  rules.Add("MatMulInteger16", MatMulInteger16);
  rules.Add("FusedMatMul TransposeMatMul", FusedMatMul);
  rules.Add("FusedGemm", [](RuleContext& c) { c.SetShape(0, GemmShape(c, 0, 1)); });
  rules.Add("QGemm", QGemm);
  rules.Add("MatMulBnb4 MatMulNBits", ProductWithPackedWeights);
  rules.Add("CDist", CDist);
  rules.Add("Inverse", SameAsInput);
  rules.Add("DynamicQuantizeLSTM", DynamicQuantizeLstm);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
