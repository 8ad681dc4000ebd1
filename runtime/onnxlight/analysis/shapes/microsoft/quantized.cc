// onnxruntime's operators on quantized tensors.
#include <algorithm>

#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft {
namespace {

// Applies a rule for [batch, channels, ...] to an input that may have its channels last.
template <class Rule>
void InEitherLayout(RuleContext& c, Rule rule) {
  if (c.Shape(0) == nullptr) return;
  Sizes x = *c.Shape(0);
  const bool is_last = c.Int("channels_last", 0) != 0 && x.size() > 2;
  if (is_last) std::rotate(x.begin() + 1, x.end() - 1, x.end());
  std::optional<Sizes> shape = rule(&x);
  if (shape && is_last) std::rotate(shape->begin() + 1, shape->begin() + 2, shape->end());
  SetResult(c, std::move(shape));
}

void BroadcastOperands(RuleContext& c, std::initializer_list<size_t> inputs) {
  Sizes shape;
  for (const size_t input : inputs) {
    if (c.Shape(input) == nullptr) return;
    shape = c.Broadcast(shape, *c.Shape(input));
  }
  c.SetShape(0, std::move(shape));
}

void QLinearConcat(RuleContext& c) {
  c.SetElementType(0, c.Input(2).element_type);
  SetResult(c, ConcatShape(c, c.Int("axis"), 2, 3));
}

void QGemm(RuleContext& c) {
  c.SetElementType(0, c.HasInput(7) ? c.Input(8).element_type : tensors::kFloat);
  c.SetShape(0, GemmShape(c, 0, 3));
}

void MatMulNBits(RuleContext& c) {
  if (ShapeOfRankAtLeast(c, 0, 1) == nullptr) return;
  Sizes shape = *c.Shape(0);
  c.Merge(std::exchange(shape.back(), c.Int("N")), c.Int("K"), "the inner size");
  c.SetShape(0, std::move(shape));
}

void GatherBlockQuantized(RuleContext& c) {
  if (ShapeOfRankAtLeast(c, 0, 1) == nullptr || c.Shape(1) == nullptr) return;
  Sizes table = *c.Shape(0);
  // A byte packs several codes.
  const int32_t type = c.Input(0).element_type;
  if (type == 0) table.back() = {};
  if (type == tensors::kUint8) table.back() = table.back() * FloorDiv(8, c.Int("bits", 4));
  const size_t axis = c.Axis(c.Int("gather_axis", 0), table.size());
  c.SetShape(0, Joined(Joined(Part(table, 0, axis), *c.Shape(1)), Part(table, axis + 1)));
}

void Quantize(RuleContext& c) {
  if (!c.HasInput(2)) c.SetElementType(0, tensors::kUint8);
  c.CopyShape(0, 0);
}

}  // namespace

void AddQuantized(RuleSet rules) {
  rules.Add("DequantizeLinear QLinearLeakyRelu QLinearSigmoid QLinearSoftmax", SameAsInput);
  rules.Add("QuantizeLinear", Quantize);
  rules.Add("QLinearAdd QLinearMul", [](RuleContext& c) { BroadcastOperands(c, {0, 3}); });
  rules.Add("QLinearWhere", [](RuleContext& c) { BroadcastOperands(c, {0, 1, 4}); });
  rules.Add("QLinearConcat", QLinearConcat);
  rules.Add("QLinearAveragePool", [](RuleContext& c) {
    InEitherLayout(c, [&](const Sizes* x) { return PoolShape(c, x); });
  });
  rules.Add("QLinearGlobalAveragePool", [](RuleContext& c) { InEitherLayout(c, GlobalPoolShape); });
  rules.Add("QLinearConv", [](RuleContext& c) {
    InEitherLayout(c, [&](const Sizes* x) { return ConvShape(c, x, c.Shape(3)); });
  });
  rules.Add("DynamicQuantizeMatMul MatMulIntegerToFloat",
            [](RuleContext& c) { SetResult(c, MatMulShape(c, c.Shape(0), c.Shape(1))); });
  rules.Add("QGemm", QGemm);
  rules.Add("MatMulNBits", MatMulNBits);
  rules.Add("GatherBlockQuantized", GatherBlockQuantized);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft
