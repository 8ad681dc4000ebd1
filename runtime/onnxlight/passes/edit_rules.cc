#include "onnxlight/passes/edit_rules.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

EditRules::EditRules(ir::Model& model) : functions_(model) {
  standard_nodes_.filter = [this](const ir::Node& node) { return functions_.IsStandard(node); };
  const auto note = [&](const std::vector<ir::Value*>& values) {
    known_by_name_.insert(values.begin(), values.end());
  };
  for (const ir::Graph* graph : AllGraphs(model)) {
    for (const ir::Node* node : graph->nodes()) {
      const bool is_foreign = !ir::NormalDomain(node->domain()).empty() &&
                              !node->subgraphs().empty() && functions_.Callee(*node) == nullptr;
      if (!is_foreign && !node->Is("EPContext", ops::kMicrosoftDomain)) continue;
      note(node->inputs());
      note(node->outputs());
      note(node->captures());
    }
  }
  known_by_name_.erase(nullptr);
}

bool EditRules::CanReplace(const ir::Value& from, const ir::Value& to) const {
  if (ir::Graph::ReplacementNeedsIdentity(from, to)) return false;
  // An exposed value hands its name on, and any other loses it.
  return !IsKnownByName(from.is_exposed() ? &to : &from);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
