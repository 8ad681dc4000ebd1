// Operators that pick or place elements by index or by mask.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void Gather(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 1);
  const Sizes* indices = c.Shape(1);
  if (x == nullptr || indices == nullptr) return;
  const size_t axis = c.Axis(c.Int("axis", 0), x->size());
  c.SetShape(0, Joined(Joined(Part(*x, 0, axis), *indices), Part(*x, axis + 1)));
  const Sizes* picks = c.Input(1).integers();
  if (picks == nullptr || !(*x)[axis].is_number()) return;
  const int64_t size = (*x)[axis].number();
  const auto is_outside = [&](const Size& index) {
    return index.is_number() && (index.number() < -size || index.number() >= size);
  };
  const auto outside = std::find_if(picks->begin(), picks->end(), is_outside);
  if (outside != picks->end()) {
    return c.RequireToRun(false,
                          {"the index ", outside->number(), " is outside an axis of ", size});
  }
  MoveElements(c, 0, [&](Integers& position) {
    int64_t offset = 0;
    for (size_t i = 0; i < indices->size(); ++i) {
      offset = offset * (*indices)[i].number() + position[axis + i];
    }
    const Size& pick = (*picks)[offset];
    const auto first = position.begin() + static_cast<ptrdiff_t>(axis);
    position.insert(position.erase(first, first + std::ssize(*indices)),
                    pick.is_number() ? (pick.number() + size) % size : -1);
  });
}

void GatherND(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 1);
  const Sizes* indices = ShapeOfRankAtLeast(c, 1, 1);
  const int64_t batch_dims = c.Int("batch_dims", 0);
  c.Require(batch_dims >= 0, {"batch_dims is ", batch_dims});
  if (x == nullptr || indices == nullptr || !indices->back().is_number()) return;
  const int64_t depth = indices->back().number();
  c.RequireStrictly(depth != 0, {"the last axis of indices is empty"});
  c.Require(depth <= std::ssize(*x) - batch_dims,
            {"an index of ", depth, " entries is too long for the data"});
  c.SetShape(0, Joined(Part(*indices, 0, indices->size() - 1), Part(*x, depth + batch_dims)));
}

void Scatter(RuleContext& c) {
  SameAsInput(c);
  const std::string_view reduction = c.String("reduction", "none");
  const bool is_listed = reduction == "none" || reduction == "add" || reduction == "mul" ||
                         reduction == "max" || reduction == "min" || reduction == "mean";
  if (c.opset() < 29) return;
  c.Require(is_listed, {"the reduction ", utils::Quoted(reduction), " is unknown"});
  const tensors::Category category = tensors::InfoOf(c.Input(0).element_type).category;
  const bool has_mean = category != tensors::Category::kBoolean &&
                        category != tensors::Category::kText &&
                        category != tensors::Category::kComplex;
  c.Require(reduction != "mean" || has_mean, {"a mean needs integers or reals"});
}

void TensorScatter(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  Sizes update = *c.Shape(0);
  const size_t axis = c.Axis(c.Int("axis", -2), update.size());
  c.Require(axis != 0, {"axis must not be that of the batch"});
  update[axis] = {};
  c.Match(1, update);
  c.Match(2, {update[0]});
  SameAsInput(c);
}

void Compress(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 1);
  if (!c.Has("axis")) return c.SetShape(0, Sizes(1));
  if (x == nullptr) return;
  Sizes shape = *x;
  shape[c.Axis(c.Int("axis"), shape.size())] = {};
  c.SetShape(0, std::move(shape));
}

void NonZero(RuleContext& c) {
  // For a scalar, ONNX has no row of indices and onnxruntime has one.
  const int rank = c.Input(0).rank();
  c.SetShape(0, {rank > 0 ? Size(rank) : Size(), Size()});
}

void Unique(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  for (size_t output = 1; output < 4; ++output) c.SetShape(output, Sizes(1));
  if (!c.Has("axis")) {
    c.SetShape(0, Sizes(1));
    if (x != nullptr) c.SetShape(2, {Product(*x)});
  } else if (x != nullptr) {
    Sizes shape = *x;
    c.SetShape(2, {std::exchange(shape[c.Axis(c.Int("axis"), shape.size())], Size())});
    c.SetShape(0, std::move(shape));
  }
}

Size DepthOfOneHot(RuleContext& c) {
  c.Require(c.Input(1).rank() <= 1 && !SurelyLess(1, c.Input(1).size(0)),
            {"depth must have one element"});
  const std::optional<std::vector<double>> reals = c.Input(1).Reals();
  const bool is_real = reals && reals->size() == 1 && std::abs(reals->front()) < 0x1p53;
  Size depth = is_real ? Size(static_cast<int64_t>(reals->front())) : c.Scalar(1);
  c.Require(!IsNegative(depth), {"depth is negative"});
  return depth;
}

void OneHot(RuleContext& c) {
  if (const Sizes* indices = c.Input(0).integers(); indices != nullptr && c.opset() < 11) {
    c.RequireStrictly(std::none_of(indices->begin(), indices->end(), IsNegative),
                      {"a negative index needs opset 11"});
  }
  const Size depth = DepthOfOneHot(c);
  c.Match(2, {2});
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  c.RequireStrictly(!shape.empty(), {"indices must not be a scalar"});
  const size_t axis = c.Axis(c.Int("axis", -1), shape.size() + 1);
  shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), depth);
  c.SetShape(0, std::move(shape));
}

}  // namespace

void AddIndexingRules(RuleSet rules) {
  rules.Add("Gather", Gather);
  rules.Add("GatherElements", [](RuleContext& c) { c.CopyShape(1, 0); });
  rules.Add("GatherND", GatherND);
  rules.Add("Scatter ScatterElements ScatterND", Scatter);
  rules.Add("TensorScatter", TensorScatter);
  rules.Add("Compress", Compress);
  rules.Add("NonZero", NonZero);
  rules.Add("Unique", Unique);
  rules.Add("OneHot", OneHot);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
