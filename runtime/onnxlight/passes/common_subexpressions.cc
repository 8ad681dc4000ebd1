#include <algorithm>
#include <unordered_set>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

struct HashWork {
  size_t operator()(const ir::Node* node) const {
    size_t hash = std::hash<std::string>()(node->op_type());
    for (const ir::Value* input : node->inputs())
      hash = hash * 31 + std::hash<const void*>()(input);
    // A sum, as their order means nothing.
    for (const ir::Attribute& attribute : node->attributes()) {
      hash += std::hash<std::string>()(attribute.proto().SerializeAsString());
    }
    return hash;
  }
};

struct SameWork {
  bool operator()(const ir::Node* a, const ir::Node* b) const {
    const auto both_or_neither = [](const ir::Value* x, const ir::Value* y) {
      return (x == nullptr) == (y == nullptr);
    };
    const auto same = [](const ir::Attribute& x, const ir::Attribute& y) {
      return x.proto() == y.proto();
    };
    return a->Is(b->op_type(), b->domain()) && a->inputs() == b->inputs() &&
           std::ranges::equal(a->outputs(), b->outputs(), both_or_neither) &&
           std::ranges::is_permutation(a->attributes(), b->attributes(), same);
  }
};

bool CanReplace(const ir::Node& repeated, const ir::Node& first, const EditRules& rules) {
  return std::ranges::equal(repeated.outputs(), first.outputs(), [&](auto* from, auto* to) {
    return from == nullptr || rules.CanReplace(*from, *to);
  });
}

}  // namespace

size_t MergeCommonSubexpressions(ir::Model& model) {
  const EditRules rules(model);
  size_t merged = 0;
  for (ir::Graph* graph : AllGraphs(model)) {
    // In this order, the inputs of a node are final by the time it is hashed.
    std::unordered_set<ir::Node*, HashWork, SameWork> seen;
    for (ir::Node* node : graph->TopologicalOrder()) {
      if (!rules.functions().IsDeterministic(*node)) continue;
      const auto [first, is_new] = seen.insert(node);
      if (is_new || !CanReplace(*node, **first, rules)) continue;
      for (size_t i = 0; i < node->outputs().size(); ++i) {
        if (node->output(i) != nullptr) graph->ReplaceAllUses(node->output(i), (*first)->output(i));
      }
      graph->Remove(node);
      ++merged;
    }
  }
  return merged;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
