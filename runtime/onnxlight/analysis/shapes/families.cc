// What the families of rules share about shapes.
#include "onnxlight/analysis/shapes/families.h"

#include <algorithm>
#include <numeric>

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void TakeTypeIfUnlisted(RuleContext& c) {
  if (c.Output(0).kind == Type::kUnknown) c.SetElementType(0, c.Input(0).element_type);
}

}  // namespace

void SameAsInput(RuleContext& c) {
  TakeTypeIfUnlisted(c);
  c.CopyShape(0, 0);
}

void Broadcast(RuleContext& c) {
  TakeTypeIfUnlisted(c);
  Sizes shape;
  for (size_t i = 0; i < c.input_count(); ++i) {
    if (!c.HasInput(i)) continue;
    if (c.Shape(i) == nullptr) return;
    shape = c.Broadcast(shape, *c.Shape(i));
  }
  c.SetShape(0, std::move(shape));
}

Sizes Part(const Sizes& sizes, size_t begin, size_t end) {
  end = std::min(end, sizes.size());
  return {sizes.data() + std::min(begin, end), sizes.data() + end};
}

Sizes Joined(Sizes front, const Sizes& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Size Divided(RuleContext& c, const Size& size, int64_t parts, std::string_view what) {
  c.Require(parts > 0 && (!size.is_number() || size.number() % parts == 0),
            {what, " cannot be split into ", parts, " equal parts"});
  return FloorDiv(size, parts);
}

const Sizes* ShapeOfRankAtLeast(RuleContext& c, size_t input, size_t rank) {
  const Sizes* shape = c.Shape(input);
  if (shape != nullptr && shape->size() < rank) {
    c.Fail({"input ", input, " has rank ", shape->size(), "; expected at least ", rank});
  }
  return shape;
}

std::optional<Sizes> ListArgument(RuleContext& c, std::string_view name, size_t input,
                                  int64_t input_since) {
  if (c.HasInput(input)) return c.List(input);
  return c.opset() < input_since ? SizesOf(c.Ints(name)) : Sizes();
}

std::optional<Integers> NumbersOf(const std::optional<Sizes>& sizes) {
  if (!sizes) return std::nullopt;
  Integers numbers;
  for (const Size& size : *sizes) {
    if (!size.is_number()) return std::nullopt;
    numbers.push_back(size.number());
  }
  return numbers;
}

Integers Iota(size_t count) {
  Integers numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

std::optional<Sizes> ShapeArgument(RuleContext& c, size_t input) {
  const int rank = c.Input(input).rank();
  if (rank == -1 || rank == 1) return c.List(input);
  const Wording message = {"input ", input, " holds a shape, and so must have rank 1"};
  // ONNX looks at the rank only if it does not know the elements.
  if (c.Input(input).elements != nullptr) return c.List(input);
  if (rank == 0) {
    c.RequireStrictly(false, message);
    return c.List(input);
  }
  c.Reject(message);
  return std::nullopt;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
