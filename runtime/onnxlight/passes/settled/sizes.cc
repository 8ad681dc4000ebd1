// Takes out the arithmetic on sizes, as far as inference has done it already.
#include <algorithm>
#include <map>

#include "onnxlight/passes/settled/simplifier.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {
namespace {

// The elements, if the value is a tensor of a type that sizes are computed in.
const analysis::Sizes* FollowedIntegers(const analysis::Type& type) {
  const bool is_exact = type.element_type == TensorProto::INT64 ||
                        type.element_type == TensorProto::INT32 ||
                        type.element_type == TensorProto::BOOL;
  return type.kind == analysis::Type::kTensor && is_exact ? type.integers() : nullptr;
}

bool FoldReshapeTarget(const Simplifier& simplifier, ir::Node& reshape) {
  const analysis::Sizes* to = simplifier.ShapeOf(reshape.output());
  if (to == nullptr) return false;
  std::optional<size_t> open_axis;
  if (const analysis::Sizes* given = simplifier.TypeOf(reshape.input(1)).integers()) {
    const auto minus_one = std::ranges::find(*given, analysis::Size(-1));
    if (minus_one != given->end()) open_axis = static_cast<size_t>(minus_one - given->begin());
  }
  const std::optional<Integers> target =
      ReshapeTarget(simplifier.ShapeOf(reshape.input(0)), *to, open_axis);
  if (!target) return false;
  ReplaceInput(reshape, 1, ListFor(reshape, *target));
  reshape.RemoveAttribute("allowzero");
  return true;
}

// To Expand, a 1 means "as in the input".
bool FoldExpandTarget(const Simplifier& simplifier, ir::Node& expand) {
  const analysis::Sizes* from = simplifier.ShapeOf(expand.input(0));
  const analysis::Sizes* to = simplifier.ShapeOf(expand.output());
  if (from == nullptr || to == nullptr || to->size() < from->size()) return false;
  const size_t new_axes = to->size() - from->size();
  Integers target;
  for (size_t axis = 0; axis < to->size(); ++axis) {
    const analysis::Size& size = (*to)[axis];
    const bool stays = axis >= new_axes && SurelyEqual((*from)[axis - new_axes], size);
    if (!stays && !size.is_number()) return false;
    target.push_back(size.is_number() ? size.number() : 1);
  }
  ReplaceInput(expand, 1, ListFor(expand, target));
  return true;
}

}  // namespace

bool FoldKnownIntegers(Simplifier& simplifier, ir::Node& node) {
  ir::Value* output = node.output();
  const analysis::Type& type = simplifier.TypeOf(output);
  const analysis::Sizes* elements = FollowedIntegers(type);
  if (elements == nullptr || !std::ranges::all_of(*elements, &analysis::Size::is_number)) {
    return false;
  }
  Integers numbers;
  for (const analysis::Size& element : *elements) {
    const int64_t number = element.number();
    if (type.element_type == TensorProto::INT32 && number != static_cast<int32_t>(number)) {
      return false;
    }
    numbers.push_back(type.element_type == TensorProto::BOOL && number != 0 ? 1 : number);
  }
  ir::Graph& graph = node.graph();
  const std::vector<ir::Value*> inputs = node.inputs();
  graph.MakeInitializer(output,
                        tensors::MakeTensor("", *type.StaticShape(), numbers, type.element_type));
  graph.Remove(&node);
  for (ir::Value* input : inputs) graph.RemoveIfUnused(input);
  return true;
}

bool FoldTargetShape(Simplifier& simplifier, ir::Node& node) {
  if (node.Is("CastLike")) {
    // It reads its second input for the type alone.
    const int32_t type = simplifier.TypeOf(node.input(1)).element_type;
    if (type == 0) return false;
    std::vector<ir::Attribute> attributes = node.attributes();
    attributes.emplace_back("to", type);
    node.graph().ReplaceNode(&node, "Cast", {node.input(0)}, std::move(attributes));
    return true;
  }
  if (node.input(1) == nullptr || node.input(1)->producer() == nullptr) return false;
  if (node.Is("Reshape")) return FoldReshapeTarget(simplifier, node);
  return node.Is("Expand") && FoldExpandTarget(simplifier, node);
}

size_t MergeEqualIntegers(Simplifier& simplifier) {
  // Formulas have no hash, so those that look alike are compared one by one.
  constexpr size_t kMostAlike = 32;
  size_t merged = 0;
  for (const ir::Graph* graph : simplifier.graphs()) {
    std::map<Integers, std::vector<ir::Value*>> seen;
    for (ir::Node* node : graph->TopologicalOrder()) {
      if (!simplifier.IsPlain(node)) continue;
      const analysis::Type& type = simplifier.TypeOf(node->output());
      const analysis::Sizes* elements = FollowedIntegers(type);
      if (elements == nullptr || !std::ranges::all_of(*elements, &analysis::Size::is_known))
        continue;
      Integers look = {type.element_type, type.rank()};
      for (const analysis::Size& element : *elements) {
        look.push_back(element.is_number() ? element.number()
                                           : static_cast<int64_t>(element.newest_anonymous()));
      }
      std::vector<ir::Value*>& alike = seen[look];
      const auto same = std::ranges::find_if(alike, [&](const ir::Value* value) {
        const analysis::Type& other = simplifier.TypeOf(value);
        return !value->is_removed() && other.shape == type.shape && *other.integers() == *elements;
      });
      if (same != alike.end() && simplifier.Bypass(*node, *same)) {
        ++merged;
      } else if (alike.size() < kMostAlike) {
        alike.push_back(node->output());
      }
    }
  }
  return merged;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
