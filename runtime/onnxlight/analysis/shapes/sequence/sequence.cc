// Operators on sequences and optionals.
#include <algorithm>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

using Items = std::vector<Type>;

// The position that an input gives in a sequence whose items are known, or else `fallback`.
std::optional<ptrdiff_t> PlaceIn(RuleContext& c, size_t input, int64_t fallback, int64_t spare) {
  const Items* items = c.Input(0).items.get();
  if (items == nullptr) return std::nullopt;
  const int64_t count = std::ssize(*items);
  const Size position = c.HasInput(input) ? c.Scalar(input) : Size(count + fallback);
  if (!position.is_number()) return std::nullopt;
  const bool is_inside = position.number() >= -count && position.number() < count + spare;
  c.RequireToRun(is_inside,
                 {"the position ", position.number(), " is outside a sequence of ", count});
  if (!is_inside) return std::nullopt;
  return position.number() < 0 ? position.number() + count : position.number();
}

void SequenceEmpty(RuleContext& c) {
  c.Output(0) = Type::Sequence(Type::Tensor(c.ElementType("dtype", tensors::kFloat)), {});
}

void SequenceConstruct(RuleContext& c) {
  Items items;
  for (size_t i = 0; i < c.input_count(); ++i) {
    c.Require(!TypesConflict(c.Input(i), c.Input(0)), {"the items differ in type"});
    items.push_back(c.Input(i));
  }
  c.Output(0) = Type::Sequence(c.Input(0), std::move(items));
}

void SequenceInsert(RuleContext& c) {
  const Type& sequence = c.Input(0);
  c.Require(!TypesConflict(sequence.Item(), c.Input(1)), {"the items differ in type"});
  if (const std::optional<ptrdiff_t> place = PlaceIn(c, 2, 0, 1)) {
    Items items = *sequence.items;
    items.insert(items.begin() + *place, c.Input(1));
    c.Output(0) = Type::Sequence(sequence.Item(), std::move(items));
    return;
  }
  c.Output(0) =
      Type::Sequence(sequence.length == 0 ? c.Input(1) : Join(sequence.Item(), c.Input(1)));
  c.Output(0).length = sequence.length + 1;
}

void SequenceErase(RuleContext& c) {
  const Type& sequence = c.Input(0);
  if (const std::optional<ptrdiff_t> place = PlaceIn(c, 1, -1, 0)) {
    Items items = *sequence.items;
    items.erase(items.begin() + *place);
    c.Output(0) = Type::Sequence(sequence.Item(), std::move(items));
    return;
  }
  c.Output(0) = Type::Sequence(sequence.Item());
  c.Output(0).length = sequence.length - 1;
}

void SequenceAt(RuleContext& c) {
  const std::optional<ptrdiff_t> place = PlaceIn(c, 1, 0, 0);
  c.Output(0) = place ? (*c.Input(0).items)[*place] : c.Input(0).Item();
}

void SequenceLength(RuleContext& c) {
  c.SetShape(0, {});
  SetElements(c, 0, {c.Input(0).length.AtLeast(0)});
}

// Cuts an axis of `size` into chunks, of which the last may be shorter.
Type SplitIntoChunks(RuleContext& c, const Size& size, const Size& chunk,
                     const std::function<Type(const Size&)>& piece) {
  c.Require(!SurelyLess(chunk, 1), {"split must be positive"});
  const Size count = CeilDiv(size, chunk);
  if (count.is_number() && SurelyAtMost(count, kMaxFollowedElements) && count != 0) {
    Items items(count.number(), piece(chunk));
    items.back() = piece(size - chunk * (count - 1));
    return Type::Sequence(items[0], items);
  }
  Type sequence = Type::Sequence(piece(FloorMod(size, chunk) == 0 ? chunk : Size()));
  sequence.length = count;
  return sequence;
}

void SplitToSequence(RuleContext& c) {
  const Type& x = c.Input(0);
  c.Output(0) = Type::Sequence(Type::Tensor(x.element_type));
  if (!x.shape) return;
  const size_t axis = c.Axis(c.Int("axis", 0), x.shape->size());
  const Size& size = (*x.shape)[axis];
  const bool keeps_axis = c.HasInput(1) || c.Int("keepdims", 1) != 0;
  const auto piece = [&](const Size& length) {
    const Sizes front = Joined(Part(*x.shape, 0, axis), keeps_axis ? Sizes{length} : Sizes());
    return Type::Tensor(x.element_type, Joined(front, Part(*x.shape, axis + 1)));
  };
  c.Output(0) = Type::Sequence(piece({}));
  if (!c.HasInput(1) || c.Input(1).rank() == 0) {
    c.Output(0) = SplitIntoChunks(c, size, c.HasInput(1) ? c.Scalar(1) : Size(1), piece);
  } else if (const std::optional<Sizes> lengths = c.List(1)) {
    if (lengths->empty()) {
      c.Output(0) = Type::Sequence(Type::Tensor(x.element_type));
      return c.RequireStrictly(false, {"split is empty"});
    }
    Items items;
    Size total = 0;
    for (const Size& length : *lengths) {
      items.push_back(piece(length));
      total = total + length;
    }
    c.Require(!Clash(total, size),
              {"split adds up to ", total.number(), ", and the axis has ", size.number()});
    c.Output(0) = Type::Sequence(piece({}), std::move(items));
  }
}

void ConcatFromSequence(RuleContext& c) {
  const Type& sequence = c.Input(0);
  c.SetElementType(0, sequence.Item().element_type);
  const int64_t stacks = c.Int("new_axis", 0);
  c.Require(stacks == 0 || stacks == 1, {"new_axis is ", stacks});
  if (!sequence.Item().shape) return;
  Sizes shape = *sequence.Item().shape;
  const size_t axis = c.Axis(c.Int("axis"), shape.size() + stacks);
  if (stacks == 1) shape.insert(shape.begin() + static_cast<ptrdiff_t>(axis), 1);
  shape[axis] = shape[axis] * sequence.length;
  if (stacks == 0 && sequence.items != nullptr) {
    shape[axis] = 0;
    for (const Type& item : *sequence.items) {
      shape[axis] = shape[axis] + item.size(static_cast<int64_t>(axis));
    }
  }
  c.SetShape(0, std::move(shape));
  if (axis != 0 || sequence.items == nullptr) return;
  Sizes elements;
  for (const Type& item : *sequence.items) {
    if (item.elements == nullptr || item.element_type != c.Output(0).element_type) return;
    elements = Joined(std::move(elements), *item.elements);
  }
  SetElements(c, 0, std::move(elements));
}

void MakeOptional(RuleContext& c) {
  const AttributeProto* type = c.Attribute("type");
  c.Require(c.HasInput(0) || (type != nullptr && type->has_tp()), {"needs an input or a type"});
  c.Output(0) = Type::Optional(c.HasInput(0) ? c.Input(0) : Type::FromProto(type->tp()));
}

void OptionalGetElement(RuleContext& c) {
  c.Output(0) = c.Input(0).kind == Type::kOptional ? c.Input(0).Item() : c.Input(0);
}

}  // namespace

void AddSequenceRules(RuleSet rules) {
  rules.Add("SequenceEmpty", SequenceEmpty);
  rules.Add("SequenceConstruct", SequenceConstruct);
  rules.Add("SequenceInsert", SequenceInsert);
  rules.Add("SequenceErase", SequenceErase);
  rules.Add("SequenceAt", SequenceAt);
  rules.Add("SequenceLength", SequenceLength);
  rules.Add("SplitToSequence", SplitToSequence);
  rules.Add("ConcatFromSequence", ConcatFromSequence);
  rules.Add("Optional", MakeOptional);
  rules.Add("OptionalGetElement", OptionalGetElement);
  rules.Add("OptionalHasElement", [](RuleContext& c) { c.SetShape(0, {}); });
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
