#include <algorithm>

#include "onnxlight/passes/edit_rules.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/passes/splice.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using namespace ir::pattern;

// Null unless the condition is one bool.
const ir::Graph* TakenBranch(const Match& match) {
  const TensorProto& condition = *match["condition"]->constant();
  if (condition.data_type() != TensorProto::BOOL) return nullptr;
  const std::vector<bool> truth = tensors::ReadValues<bool>(condition);
  if (truth.size() != 1) return nullptr;
  return match.root().subgraph(truth[0] ? "then_branch" : "else_branch");
}

bool CanMoveOut(const ir::Graph& branch, const EditRules& rules) {
  if (!branch.inputs().empty() || branch.outputs().size() != branch.owner()->outputs().size() ||
      !branch.details().quantization_annotation().empty()) {
    return false;
  }
  // The values of the branch get new names, and so may those that it returns.
  const auto needs_its_names = [&](const ir::Node* node) {
    return std::ranges::any_of(node->outputs(),
                               [&](const ir::Value* value) { return rules.IsKnownByName(value); });
  };
  const auto is_constant = [](const ir::Value* value) { return value->constant() != nullptr; };
  return !needs_its_names(branch.owner()) &&
         std::none_of(branch.nodes().begin(), branch.nodes().end(), needs_its_names) &&
         std::ranges::all_of(branch.initializers(), is_constant);
}

}  // namespace

size_t FoldBranches(ir::Model& model) {
  static const Pattern decided =
      Op("If", Constant("condition")).Output(0).Knowing({"then_branch", "else_branch"});
  const EditRules rules(model);
  Splicer splicer;
  size_t folded = 0;
  // From the inside, so that what is copied outward is already folded.
  const std::vector<ir::Graph*> graphs = AllGraphs(model);
  for (auto graph = graphs.rbegin(); graph != graphs.rend(); ++graph) {
    for (ir::Node* node : (*graph)->nodes()) {
      const std::optional<Match> match = Find(decided, node->output(), rules.standard_nodes());
      const ir::Graph* branch = match ? TakenBranch(*match) : nullptr;
      if (branch == nullptr || !CanMoveOut(*branch, rules)) continue;
      ir::ValueMap values;
      splicer.CopyBody(*branch, *node, values);
      Splicer::Finish(*branch, *node, values);
      ++folded;
    }
  }
  return folded;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
