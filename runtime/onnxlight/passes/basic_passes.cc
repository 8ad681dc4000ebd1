// The order of the passes that need no inferred shapes.
#include <algorithm>

#include "onnxlight/passes/folding.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

bool NoteChange(std::vector<Change>& changes, const char* what, size_t count) {
  if (count == 0) return false;
  auto change = std::ranges::find(changes, std::string_view(what), &Change::what);
  if (change == changes.end()) change = changes.insert(change, {what, 0});
  change->count += count;
  return true;
}

void InlineAndSort(ir::Model& model, std::vector<Change>& changes) {
  model.graph().SortTopologically();
  NoteChange(changes, "unused functions removed", RemoveUnusedFunctions(model));
  NoteChange(changes, "function calls inlined", InlineFunctions(model));
}

void RunBasicPasses(ir::Model& model, const FoldOptions& options, Folding& folding,
                    std::vector<Change>& changes) {
  const auto note = [&](const char* what, size_t count) {
    return NoteChange(changes, what, count);
  };
  // Only a branch that moves out gives folding more to do. Each takes a level off the subgraphs,
  // but Ifs in a chain could need a round each.
  for (int round = 0; round < 8; ++round) {
    note("dead nodes and initializers removed", RemoveDeadNodes(model));
    note("constants made initializers", LiftConstants(model));
    note("identities removed", RemoveIdentities(model));
    note("nodes folded to constants", FoldConstantsWithin(model, options, folding));
    if (!note("constant branches taken", FoldBranches(model))) break;
  }
  note("identities removed", RemoveIdentities(model));
  note("shapes of Reshape made constant", FoldReshapes(model));
  note("batch normalizations folded", FoldBatchNormalizationWithin(model, options, folding));
  note("duplicate initializers merged", MergeDuplicateInitializers(model));
  note("common subexpressions merged", MergeCommonSubexpressions(model));
  note("dead nodes and initializers removed", RemoveDeadNodes(model));
  note("unused functions removed", RemoveUnusedFunctions(model));
}

std::vector<Change> OptimizeWithoutShapes(ir::Model& model, const FoldOptions& options) {
  std::vector<Change> changes;
  Folding folding;
  InlineAndSort(model, changes);
  RunBasicPasses(model, options, folding, changes);
  return changes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
