#include "onnxlight/ir/functions.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

bool IsInferenceDropout(const ir::Node& node) {
  if (node.output(1) != nullptr && !node.output(1)->is_unused()) return false;
  if (node.opset() < 7) return node.Int("is_test", 0) != 0;
  if (node.input(2) == nullptr) return true;
  const TensorProto* training = node.input(2)->constant();
  return training != nullptr && training->data_type() == TensorProto::BOOL &&
         tensors::ReadValues<bool>(*training) == std::vector{false};
}

bool IsIdleCast(const ir::Node& node) {
  if (node.opset() < 6) return false;
  // The type of an inner value is known for sure only where a Cast made it: value_info may be
  // stale.
  const ir::Value& input = *node.input(0);
  const ir::Node* cast = input.producer("Cast");
  const ir::Attribute* made = cast != nullptr ? cast->attribute("to") : nullptr;
  const int64_t type = made != nullptr               ? made->proto().i()
                       : input.producer() == nullptr ? input.data_type()
                                                     : 0;
  // To a float of 8 bits or fewer, a Cast may saturate.
  const tensors::DataTypeInfo& info = tensors::InfoOf(static_cast<int32_t>(type));
  return type != 0 && type == node.Int("to", 0) &&
         (info.category != tensors::Category::kReal || info.bits > 8);
}

bool IsIdleTranspose(const ir::Node& node) {
  const std::vector<int64_t> order = node.Ints("perm");
  for (size_t i = 0; i < order.size(); ++i) {
    if (order[i] != static_cast<int64_t>(i)) return false;
  }
  return !order.empty();
}

bool PassesInputOn(const ir::Node& node) {
  return node.Is("Identity") || (node.Is("Concat") && node.inputs().size() == 1) ||
         (node.Is("Dropout") && IsInferenceDropout(node)) ||
         (node.Is("Cast") && IsIdleCast(node)) || (node.Is("Transpose") && IsIdleTranspose(node));
}

}  // namespace

size_t RemoveIdentities(ir::Model& model) {
  const ir::FunctionTable functions(model);
  size_t removed = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    for (ir::Node* node : graph->nodes()) {
      ir::Value* input = node->input(0);
      ir::Value* output = node->output();
      if (input == nullptr || output == nullptr || input->sparse_initializer() != nullptr ||
          !functions.IsStandard(*node) || !PassesInputOn(*node) ||
          ir::Graph::ReplacementNeedsIdentity(*output, *input)) {
        continue;
      }
      graph->ReplaceAllUses(output, input);
      graph->RemoveIfUnused(output);
      removed += node->is_removed() ? 1 : 0;
    }
  }
  return removed;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
