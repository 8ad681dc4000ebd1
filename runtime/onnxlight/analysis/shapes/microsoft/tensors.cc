// Operators on elements, and those that pick or rearrange them.
#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Between the operands are their scales and zero points.
template <size_t... kOperands>
void BroadcastOperands(RuleContext& c) {
  Sizes shape;
  for (const size_t input : {kOperands...}) {
    if (c.Shape(input) == nullptr) return;
    shape = c.Broadcast(shape, *c.Shape(input));
  }
  c.SetShape(0, std::move(shape));
}

void QLinearConcat(RuleContext& c) { SetResult(c, ConcatShape(c, c.Int("axis"), 2, 3)); }

void GatherBlockQuantized(RuleContext& c) {
  if (c.Shape(0) == nullptr || c.Shape(1) == nullptr) return;
  Sizes table = *c.Shape(0);
  const size_t axis = c.Axis(c.Int("gather_axis", 0), table.size());
  // A byte may hold several codes.
  const int32_t type = c.Input(0).element_type;
  if (type == tensors::kUint8) table.back() = table.back() * FloorDiv(8, c.Int("bits", 4));
  if (type == 0) table.back() = Size();
  c.SetShape(0, Joined(Joined(Part(table, 0, axis), *c.Shape(1)), Part(table, axis + 1)));
}

void MurmurHash3(RuleContext& c) {
  c.SetElementType(0, c.Int("positive", 1) == 1 ? tensors::kUint32 : tensors::kInt32);
  c.CopyShape(0, 0);
}

void ExpandDims(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  const Sizes& x = *c.Shape(0);
  if (!c.Scalar(1).is_number()) return c.SetShape(0, Sizes(x.size() + 1));
  const size_t axis = c.Axis(c.Scalar(1).number(), x.size() + 1);
  c.SetShape(0, Joined(Joined(Part(x, 0, axis), {1}), Part(x, axis)));
}

void UnfoldTensor(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  const int64_t size = c.Int("size");
  const int64_t step = c.Int("step", 1);
  c.Require(size > 0 && step > 0, {"size and step must be positive"});
  Size& windows = shape[c.Axis(c.Int("dim", -1), shape.size())];
  windows = FloorDiv(windows - size, step) + 1;
  c.SetShape(0, Joined(std::move(shape), {size}));
}

void MicrosoftPad(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  const size_t rank = shape.size();
  const Sizes pads = c.List(1).value_or(Sizes(2 * rank));
  c.Require(pads.size() == 2 * rank, {"pads must have ", 2 * rank, " entries"});
  for (size_t i = 0; i < rank; ++i) shape[i] = shape[i] + pads[i] + pads[rank + i];
  c.SetShape(0, std::move(shape));
}

void MicrosoftRange(RuleContext& c) {
  const Size span = c.Scalar(1) - c.Scalar(0);
  const Size step = c.HasInput(2) ? c.Scalar(2) : 1;
  // Rounding the negated quotient down rounds up for a step of either sign.
  c.SetShape(0, {Max(0, 0 - FloorDiv(0 - span, step))});
}

void MicrosoftUnique(RuleContext& c) {
  c.SetShape(1, c.Shape(0, 1));
  for (size_t output : {0, 2}) c.SetShape(output, Sizes(1));
}

}  // namespace

void AddMicrosoftTensorRules(RuleSet rules) {
  rules.Add("DequantizeLinear QLinearLeakyRelu QLinearSigmoid QLinearSoftmax Trilu", SameAsInput);
  rules.AddLike("QuantizeLinear", "QuantizeLinear");
  rules.Add("QLinearAdd QLinearMul", BroadcastOperands<0, 3>);
  rules.Add("QLinearWhere", BroadcastOperands<0, 1, 4>);
  rules.Add("QLinearConcat", QLinearConcat);
  rules.Add("GatherBlockQuantized", GatherBlockQuantized);
  rules.AddLike("GatherND", "GatherND");
  rules.Add("MurmurHash3", MurmurHash3);
  rules.Add("ExpandDims", ExpandDims);
  rules.Add("UnfoldTensor", UnfoldTensor);
  rules.Add("Pad", MicrosoftPad);
  rules.Add("Range", MicrosoftRange);
  rules.Add("Unique", MicrosoftUnique);

  const RuleSet standard = rules.In("");
  standard.Add("Affine ImageScaler MemcpyFromHost MemcpyToHost ParametricSoftplus Scale ScaledTanh",
               SameAsInput);
  standard.AddLike("DynamicSlice", "Slice");
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
