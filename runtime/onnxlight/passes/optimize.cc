// Alternates the passes that need inferred shapes with those that do not.
#include "onnxlight/passes/scratch_weights.h"
#include "onnxlight/passes/settled/simplifier.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

// Real models settle within five. A size that only a kernel can compute takes a round of its own.
constexpr int kMostRounds = 32;

// Returns whether anything has changed.
bool RunShapePasses(ir::Model& model, const FoldOptions& options, Folding& folding,
                    std::vector<Change>& changes) {
  settled::Simplifier simplifier(model, options, folding);
  bool is_changed = false;
  const auto run = [&](const char* what, settled::Rule rule) {
    if (NoteChange(changes, what, simplifier.Apply(rule))) is_changed = true;
  };
  run("nodes settled by shapes", settled::FoldKnownIntegers);
  run("nodes without effect removed", settled::RemoveIfIdle);
  run("computed shapes made constant", settled::FoldTargetShape);
  if (NoteChange(changes, "equal sizes merged", settled::MergeEqualIntegers(simplifier))) {
    is_changed = true;
  }
  run("chains of nodes merged", settled::MergeWithProducer);
  run("nodes folded into layers", settled::FoldIntoLayer);
  return is_changed;
}

size_t ApplyAlone(ir::Model& model, const FoldOptions& options, settled::Rule rule) {
  Folding folding;
  return settled::Simplifier(model, options, folding).Apply(rule);
}

}  // namespace

size_t FoldShapes(ir::Model& model, const FoldOptions& options) {
  Folding folding;
  settled::Simplifier simplifier(model, options, folding);
  size_t count = simplifier.Apply(settled::FoldKnownIntegers);
  count += simplifier.Apply(settled::FoldTargetShape);
  return count + settled::MergeEqualIntegers(simplifier);
}

size_t RemoveIdleNodes(ir::Model& model, const FoldOptions& options) {
  return ApplyAlone(model, options, settled::RemoveIfIdle);
}

size_t MergeChains(ir::Model& model, const FoldOptions& options) {
  return ApplyAlone(model, options, settled::MergeWithProducer);
}

size_t FoldIntoLayers(ir::Model& model, const FoldOptions& options) {
  return ApplyAlone(model, options, settled::FoldIntoLayer);
}

std::vector<Change> Optimize(ir::Model& model, const FoldOptions& options) {
  std::vector<Change> changes;
  ScratchWeights scratch;
  Folding folding;
  // Removing a function ends its values, and the others last as long as the model.
  folding.on_new_constant = [&](ir::Value& constant) {
    const ir::Graph* root = &constant.graph();
    while (root->parent() != nullptr) root = root->parent();
    if (!root->is_function_body()) scratch.Add(constant);
  };
  InlineAndSort(model, changes);
  RunBasicPasses(model, options, folding, changes);
  for (int round = 0; round < kMostRounds; ++round) {
    if (!RunShapePasses(model, options, folding, changes)) break;
    RunBasicPasses(model, options, folding, changes);
  }
  return changes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
