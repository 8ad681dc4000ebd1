#include <algorithm>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using namespace ir::pattern;

Pattern InferenceDropout(const Pattern& x) {
  const auto is_false = [](const ir::Value& flag) {
    return flag.data_type() == TensorProto::BOOL &&
           tensors::ReadValues<bool>(*flag.constant()) == std::vector{false};
  };
  const auto only_passes_on = [](const ir::Node& node) {
    if (node.output(1) != nullptr && !node.output(1)->is_unused()) return false;
    return node.opset() >= 7 || node.Int("is_test", 0) != 0;
  };
  return Op("Dropout", x, Any().OrSkipped(), Constant().If(is_false).OrSkipped())
      .Output(0)
      .Knowing({"consumed_inputs", "is_test", "ratio", "seed"})
      .If(only_passes_on);
}

// The type of an inner value is known for sure only where a Cast made it: value_info may be stale.
Pattern IdleCast() {
  const auto cast = [](const Pattern& from) {
    return Op("Cast", from).Knowing({"round_mode", "saturate", "to"});
  };
  const auto has_no_producer = [](const ir::Value& value) { return value.producer() == nullptr; };
  const auto keeps_type = [](const ir::Node& node) {
    if (node.opset() < 6) return false;  // Then `to` was a text.
    const ir::Value& x = *node.input(0);
    const int64_t type = x.producer() != nullptr ? x.producer()->Int("to", 0) : x.data_type();
    // To a float of 8 bits or fewer, a Cast may saturate.
    const tensors::DataTypeInfo& info = tensors::InfoOf(static_cast<int32_t>(type));
    return type != 0 && type == node.Int("to", 0) &&
           (info.category != tensors::Category::kReal || info.bits > 8);
  };
  return cast(cast(Any()).Shared() | Any().If(has_no_producer)).If(keeps_type);
}

bool KeepsTheOrder(const ir::Node& transpose) {
  const std::vector<int64_t> order = transpose.Ints("perm");
  for (size_t i = 0; i < order.size(); ++i) {
    if (order[i] != static_cast<int64_t>(i)) return false;
  }
  return !order.empty();
}

// Each gives its first input.
Pattern Identities() {
  const Pattern x = Any();
  return Op("Identity", x) | Op("Concat", x).Knowing({"axis"}) | InferenceDropout(x) | IdleCast() |
         Op("Transpose", x).Knowing({"perm"}).If(KeepsTheOrder);
}

}  // namespace

size_t RemoveIdentities(ir::Model& model) {
  static const Pattern identity = Identities();
  const EditRules rules(model);
  size_t removed = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    // In this order no reader is rewired twice.
    for (const ir::Node* node : graph->TopologicalOrder()) {
      ir::Value* input = node->input(0);
      ir::Value* output = node->output();
      if (!Find(identity, output, rules.standard_nodes())) continue;
      if (input->sparse_initializer() != nullptr || !rules.CanReplace(*output, *input)) continue;
      graph->ReplaceAllUses(output, input);
      graph->RemoveIfUnused(output);
      removed += node->is_removed() ? 1 : 0;
    }
  }
  return removed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
