// Operators that give the same elements another shape.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void SetView(RuleContext& c, Sizes shape) {
  c.SetShape(0, std::move(shape));
  c.Output(0).elements = c.Input(0).elements;
}

// A computed entry of Reshape's target may turn out to be -1, or a 0 that copies the input's size.
bool IsTakenLiterally(RuleContext& c, const Size& entry, size_t axis, bool allows_zero) {
  const Sizes* x = c.Shape(0);
  if (!entry.is_known()) return false;
  const bool is_a_size = x != nullptr && std::find(x->begin(), x->end(), entry) != x->end();
  if (!is_a_size && !SurelyAtMost(0, entry)) return false;
  if (allows_zero || SurelyAtMost(1, entry)) return true;
  if (x == nullptr) return false;
  // There is nothing to copy, or the copy is 0 too.
  if (axis >= x->size() || SurelyVanishesWith((*x)[axis], entry)) return true;
  if (c.options().covers_empty_tensors) return false;
  return is_a_size || SurelyVanishesWith(Product(*x), entry);
}

// The size of the open axis of `target` that keeps the count of elements.
Size OpenSize(RuleContext& c, Sizes x, Sizes target, size_t open, bool is_minus_one) {
  target.erase(target.begin() + static_cast<ptrdiff_t>(open));
  const Size others = Product(target);
  if (is_minus_one) c.Require(others != 0, {"the -1 is undecided, as the other sizes hold a 0"});
  // With a 0 among the others any size would do, and only a -1 is then an error.
  if (!is_minus_one && c.options().covers_empty_tensors && others.least() < 1) return {};
  // Cancelling whole sizes first keeps the formulas short.
  for (Size& size : target) {
    const auto twin = std::find(x.begin(), x.end(), size);
    if (size.is_known() && size != 0 && twin != x.end()) *twin = size = 1;
  }
  const Size count = Product(x);
  const Size divisor = Product(target);
  if (count.is_number() && divisor.is_number() && divisor != 0 &&
      count.number() % divisor.number() != 0) {
    c.Reject({count.number(), " elements cannot be split into groups of ", divisor.number()});
  }
  return FloorDiv(count, divisor);
}

void Reshape(RuleContext& c) {
  std::optional<Sizes> target =
      c.opset() < 5 ? ListArgument(c, "shape", 1, 5) : ShapeArgument(c, 1);
  if (!target) return;
  const bool allows_zero = c.Int("allowzero", 0) != 0;
  const Sizes* x = c.Shape(0);
  std::vector<size_t> open;
  int minus_ones = 0;
  for (size_t axis = 0; axis < target->size(); ++axis) {
    Size& entry = (*target)[axis];
    if (entry == 0 && !allows_zero) {
      c.Require(x == nullptr || axis < x->size(),
                {"shape has a 0 for axis ", axis, ", which the input lacks"});
      entry = x != nullptr ? (*x)[axis] : Size();
    } else if (IsNegative(entry)) {
      c.Require(entry == -1, {"shape holds ", entry.number()});
      c.Require(++minus_ones == 1, {"shape has more than one -1"});
      open.push_back(axis);
    } else if (!entry.is_number() && !IsTakenLiterally(c, entry, axis, allows_zero)) {
      open.push_back(axis);
    }
  }
  for (const size_t axis : open) (*target)[axis] = {};
  if (x != nullptr && open.size() == 1) {
    (*target)[open[0]] = OpenSize(c, *x, *target, open[0], minus_ones == 1);
  } else if (x != nullptr && open.empty() && c.Input(0).StaticShape()) {
    const Size before = Product(*x);
    const Size after = Product(*target);
    c.RequireToRun(!Clash(before, after),
                   {before.number(), " elements do not fill a shape of ", after.number()});
  }
  SetView(c, std::move(*target));
}

void Flatten(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return c.SetShape(0, Sizes(2));
  const int64_t axis = c.Int("axis", 1);
  const size_t cut = axis == std::ssize(*x) ? x->size() : c.Axis(axis, x->size());
  SetView(c, {Product(*x, 0, cut), Product(*x, cut)});
}

void Squeeze(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  const std::optional<Sizes> listed = ListArgument(c, "axes", 1, 13);
  if (x == nullptr || !listed) return;
  const std::optional<Integers> axes = NumbersOf(listed);
  if (!axes) return;
  std::vector<bool> is_dropped(x->size());
  for (const int64_t given : *axes) {
    const size_t axis = c.Axis(given, x->size());
    c.Require(!Clash((*x)[axis], 1), {"axis ", given, " is not of size 1"});
    is_dropped[axis] = true;
  }
  Sizes shape;
  for (size_t axis = 0; axis < x->size(); ++axis) {
    const Size& size = (*x)[axis];
    if (axes->empty() && !SurelyDiffer(size, 1)) {
      // ONNX keeps every axis for an empty list, and onnxruntime takes it for no list.
      if (size != 1 || c.HasInput(1) || c.Has("axes")) return;
      is_dropped[axis] = true;
    }
    if (!is_dropped[axis]) shape.push_back(size);
  }
  SetView(c, std::move(shape));
}

void Unsqueeze(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  const std::optional<Sizes> listed = ListArgument(c, "axes", 1, 13);
  if (x == nullptr || !listed) return;
  Sizes shape(x->size() + listed->size());
  if (const std::optional<Integers> axes = NumbersOf(listed)) {
    for (const size_t axis : c.Axes(*axes, shape.size())) shape[axis] = 1;
    auto next = x->begin();
    for (Size& size : shape) {
      if (!size.is_known()) size = *next++;
    }
  }
  SetView(c, std::move(shape));
}

}  // namespace

void AddViewRules(RuleSet rules) {
  rules.Add("Identity", [](RuleContext& c) { c.Output(0) = c.Input(0); });
  rules.Add("Reshape", Reshape);
  rules.Add("Flatten", Flatten);
  rules.Add("Squeeze", Squeeze);
  rules.Add("Unsqueeze", Unsqueeze);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
