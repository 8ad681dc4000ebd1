// Removes the nodes that give one of their inputs back, at the types and shapes that they get.
#include <algorithm>

#include "onnxlight/model/tensor_view.h"
#include "onnxlight/passes/settled/simplifier.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {
namespace {

// Whether the value is a constant that holds only this number.
bool IsFilledWith(const ir::Value* value, double number) {
  const TensorProto* tensor = value != nullptr ? value->constant() : nullptr;
  if (tensor == nullptr) return false;
  const tensors::DataTypeInfo& info = tensors::InfoOf(tensor->data_type());
  if (info.bits == 0 || info.category == tensors::Category::kComplex) return false;
  const utils::ByteSpan raw = tensors::RawBytes(*tensor);
  // A part at a time, since the first settles it for nearly all weights.
  std::array<double, 64> part{};
  for (size_t first = 0, all = tensors::CountValues(*tensor); first < all; first += part.size()) {
    const size_t count = std::min(part.size(), all - first);
    tensors::ConvertValues(*tensor, raw, first, count, tensors::kDouble, part.data());
    const std::span<const double> read(part.data(), count);
    if (!std::ranges::all_of(read, [&](double each) { return each == number; })) return false;
  }
  return true;
}

// The operand that an operator such as Add leaves as it is, or else null.
ir::Value* UntouchedOperand(const Simplifier& simplifier, const ir::Node& node) {
  struct Neutral {
    const char* op_type;
    double number;
    bool on_either_side;
  };
  constexpr Neutral kNeutrals[] = {{"Add", 0, true}, {"Mul", 1, true},  {"And", 1, true},
                                   {"Or", 0, true},  {"Sub", 0, false}, {"Div", 1, false},
                                   {"Pow", 1, false}};
  const auto* neutral = std::ranges::find_if(
      kNeutrals, [&](const Neutral& each) { return node.op_type() == each.op_type; });
  if (neutral == std::end(kNeutrals) || node.input(1) == nullptr) return nullptr;
  for (size_t side = 0; side < (neutral->on_either_side ? 2U : 1U); ++side) {
    ir::Value* operand = node.input(side);
    const ir::Value* other = node.input(1 - side);
    if (!IsFilledWith(other, neutral->number)) continue;
    if (other->constant()->dims_size() == 0 || simplifier.HaveOneShape(operand, node.output())) {
      return operand;
    }
  }
  return nullptr;
}

ir::Value* ChosenOperand(const Simplifier& simplifier, const ir::Node& where) {
  for (const size_t side : {size_t{1}, size_t{2}}) {
    if (simplifier.HaveOneShape(where.input(side), where.output()) &&
        IsFilledWith(where.input(0), side == 1 ? 1 : 0)) {
      return where.input(side);
    }
  }
  return nullptr;
}

// For a node whose output has the shape of its first input.
bool KeepsEachElement(const Simplifier& simplifier, const ir::Node& node) {
  if (IsView(simplifier, node) || node.Is("Expand") || node.Is("Tile") || node.Is("Split")) {
    return true;
  }
  if (node.Is("Slice")) {
    if (node.input(4) == nullptr) return true;
    const std::optional<Integers> steps = simplifier.NumbersIn(node.input(4));
    return steps && std::ranges::all_of(*steps, [](int64_t step) { return step > 0; });
  }
  if (!node.Is("Pad")) return false;
  if (node.opset() >= 11) return IsFilledWith(node.input(1), 0);
  return std::ranges::all_of(node.Ints("pads"), [](int64_t pad) { return pad == 0; });
}

// Null if the node has an effect.
ir::Value* SameAsOutput(const Simplifier& simplifier, const ir::Node& node) {
  ir::Value* input = node.input(0);
  if (node.Is("Cast")) {
    // To a float of 8 bits or fewer, a Cast may saturate.
    const int32_t type = simplifier.TypeOf(input).element_type;
    const tensors::DataTypeInfo& info = tensors::InfoOf(type);
    const bool may_saturate = info.category == tensors::Category::kReal && info.bits <= 8;
    return type != 0 && type == node.Int("to", 0) && !may_saturate ? input : nullptr;
  }
  if (node.Is("Where")) return ChosenOperand(simplifier, node);
  const bool joins = node.Is("Sum") || node.Is("Mean") || node.Is("Max") || node.Is("Min");
  if (joins && node.inputs().size() == 1) return input;
  if (simplifier.HaveOneShape(input, node.output()) && KeepsEachElement(simplifier, node)) {
    return input;
  }
  return UntouchedOperand(simplifier, node);
}

// Such as the cache of a decoder that has seen no token yet.
bool DropEmptyParts(const Simplifier& simplifier, ir::Node& concat) {
  const std::vector<ir::Value*> before = concat.inputs();
  std::vector<ir::Value*> parts = before;
  std::erase_if(parts, [&](const ir::Value* part) {
    return simplifier.TypeOf(part).size(concat.Int("axis", 0)) == 0;
  });
  if (parts.empty() || parts.size() == before.size()) return false;
  concat.SetInputs(parts);
  for (ir::Value* part : before) concat.graph().RemoveIfUnused(part);
  if (parts.size() == 1) simplifier.Bypass(concat, parts[0]);
  return true;
}

}  // namespace

bool RemoveIfIdle(Simplifier& simplifier, ir::Node& node) {
  if (node.Is("Concat")) return DropEmptyParts(simplifier, node);
  ir::Value* same = SameAsOutput(simplifier, node);
  return same != nullptr && simplifier.Bypass(node, same);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
