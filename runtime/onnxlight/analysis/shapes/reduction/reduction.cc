// Operators that reduce, accumulate or select along axes.
#include <functional>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

Sizes Reduced(const Sizes& x, const std::vector<bool>& is_reduced, bool keeps_axes) {
  Sizes shape;
  for (size_t axis = 0; axis < x.size(); ++axis) {
    if (!is_reduced[axis] || keeps_axes) shape.push_back(is_reduced[axis] ? Size(1) : x[axis]);
  }
  return shape;
}

// Runtimes give a scalar the axes 0 and -1, and it stays a scalar.
void MarkAxis(RuleContext& c, int64_t axis, std::vector<bool>& is_reduced) {
  if (is_reduced.empty() && (axis == 0 || axis == -1)) {
    return c.RequireStrictly(false, {"a scalar has no axis ", axis});
  }
  is_reduced[c.Axis(axis, is_reduced.size())] = true;
}

void Reduce(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  const bool keeps_axes = c.Int("keepdims", 1) != 0;
  c.Require(!c.HasInput(1) || !c.Has("axes"), {"axes is both an input and an attribute"});
  const std::optional<Integers> axes = c.HasInput(1) ? c.Numbers(1) : c.Ints("axes");
  if (axes && axes->empty() && c.Int("noop_with_empty_axes", 0) != 0) return SameAsInput(c);
  if (axes && axes->empty() && !keeps_axes) return c.SetShape(0, {});
  if (x == nullptr) return;
  if (!axes) {
    // Each axis keeps its size or becomes 1.
    Sizes shape;
    for (const Size& size : *x) shape.push_back(size == 1 ? size : Size());
    if (keeps_axes) c.SetShape(0, std::move(shape));
    return;
  }
  std::vector<bool> is_reduced(x->size(), axes->empty());
  for (const int64_t axis : *axes) MarkAxis(c, axis, is_reduced);
  c.SetShape(0, Reduced(*x, is_reduced, keeps_axes));
}

// Also finds the result of reducing known integers to one.
void ReduceWith(RuleContext& c, const std::function<Size(const Size&, const Size&)>& combine) {
  Reduce(c);
  const Sizes* elements = c.Input(0).integers();
  if (elements == nullptr || elements->empty() || FollowedCount(c.Output(0)) != 1) return;
  Size result = elements->front();
  for (size_t i = 1; i < elements->size(); ++i) result = combine(result, (*elements)[i]);
  SetElements(c, 0, {result});
}

void ArgReduce(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return;
  std::vector<bool> is_reduced(x->size());
  if (c.Has("axis") || !x->empty()) MarkAxis(c, c.Int("axis", 0), is_reduced);
  c.SetShape(0, Reduced(*x, is_reduced, c.Int("keepdims", 1) != 0));
}

void TopK(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  Size& size = shape[c.Axis(c.Int("axis", -1), shape.size())];
  const Size k = c.opset() < 10 ? Size(c.Int("k")) : c.Scalar(1);
  if (c.Input(1).elements != nullptr) {
    c.Require(c.Input(1).elements->size() == 1, {"K must have one element"});
    c.RequireStrictly(c.Input(1).rank() == 1, {"K must have rank 1"});
  }
  c.Require(!IsNegative(k), {"k is negative"});
  c.RequireStrictly(k != 0, {"k is 0"});
  c.Require(!k.is_number() || !size.is_number() || k.number() <= size.number(),
            {"k is ", k.number(), ", and the axis has only ", size.number()});
  size = k;
  c.SetShape(0, shape);
  c.SetShape(1, shape);
}

void LogCumSumExp(RuleContext& c) {
  if (c.Shape(0) != nullptr) c.Axis(c.Int("axis", 0), c.Shape(0)->size());
  SameAsInput(c);
}

}  // namespace

void AddReductionRules(RuleSet rules) {
  rules.Add("ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMean ReduceSumSquare", Reduce);
  rules.Add("ReduceSum", [](RuleContext& c) { ReduceWith(c, std::plus<>()); });
  rules.Add("ReduceProd", [](RuleContext& c) { ReduceWith(c, std::multiplies<>()); });
  rules.Add("ReduceMin", [](RuleContext& c) { ReduceWith(c, Min); });
  rules.Add("ReduceMax", [](RuleContext& c) { ReduceWith(c, Max); });
  rules.Add("ArgMax ArgMin", ArgReduce);
  rules.Add("TopK", TopK);
  rules.Add("CumProd CumSum", SameAsInput);
  rules.Add("LogCumSumExp", LogCumSumExp);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
