#include <algorithm>

#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

std::vector<Change> Optimize(ir::Model& model, const FoldOptions& options) {
  std::vector<Change> changes;
  const auto note = [&](const char* what, size_t count) {
    if (count == 0) return false;
    auto change = std::ranges::find(changes, std::string_view(what), &Change::what);
    if (change == changes.end()) change = changes.insert(change, {what, 0});
    change->count += count;
    return true;
  };
  model.graph().SortTopologically();
  note("unused functions removed", RemoveUnusedFunctions(model));
  note("function calls inlined", InlineFunctions(model));
  // Only a branch that moves out gives folding more to do. Each takes a level off the subgraphs,
  // but Ifs in a chain could need a round each.
  for (int round = 0; round < 8; ++round) {
    note("dead nodes and initializers removed", RemoveDeadNodes(model));
    note("constants made initializers", LiftConstants(model));
    note("identities removed", RemoveIdentities(model));
    note("nodes folded to constants", FoldConstants(model, options));
    if (!note("constant branches taken", FoldBranches(model))) break;
  }
  note("identities removed", RemoveIdentities(model));
  note("shapes of Reshape made constant", FoldReshapes(model));
  note("batch normalizations folded", FoldBatchNormalization(model));
  note("duplicate initializers merged", MergeDuplicateInitializers(model));
  note("common subexpressions merged", MergeCommonSubexpressions(model));
  note("dead nodes and initializers removed", RemoveDeadNodes(model));
  note("unused functions removed", RemoveUnusedFunctions(model));
  return changes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
