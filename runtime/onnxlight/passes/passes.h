// Rewrites that keep a model's inputs, outputs and results, and add only standard operators. Each
// can be used alone, edits the model in place, and returns how many changes it made. They cover
// subgraphs and, unless they infer shapes, function bodies. A constant whose data does not fill its
// shape may be a std::invalid_argument; the model then still gives its old results.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// Removes the nodes that no output depends on, and the initializers that nothing reads.
ONNX_LIGHT_PASSES_API size_t RemoveDeadNodes(ir::Model& model);
// Removes the functions that the graph never reaches, with the imports that only they needed.
// Pointers into those functions end here.
ONNX_LIGHT_PASSES_API size_t RemoveUnusedFunctions(ir::Model& model);
// Removes Identity, Dropout outside training, and a Cast, Transpose or Concat that plainly changes
// nothing.
ONNX_LIGHT_PASSES_API size_t RemoveIdentities(ir::Model& model);
// Makes initializers of Constant nodes, except in functions.
ONNX_LIGHT_PASSES_API size_t LiftConstants(ir::Model& model);
// Keeps one of a graph's initializers that have the same type, shape and bits, however they are
// stored.
ONNX_LIGHT_PASSES_API size_t MergeDuplicateInitializers(ir::Model& model);
// Keeps one of a graph's standard nodes that have the same inputs and attributes, and are not
// random.
ONNX_LIGHT_PASSES_API size_t MergeCommonSubexpressions(ir::Model& model);
// Folds a BatchNormalization into the float or double weights of the Conv or ConvTranspose before
// it. The new weights are in memory.
ONNX_LIGHT_PASSES_API size_t FoldBatchNormalization(ir::Model& model);
// Gives a Reshape a constant shape, where that was made of constants and of its input's own sizes.
ONNX_LIGHT_PASSES_API size_t FoldReshapes(ir::Model& model);
// Replaces an If whose condition is constant by the nodes of that branch.
ONNX_LIGHT_PASSES_API size_t FoldBranches(ir::Model& model);
// Inputs that have a default stop being inputs, so that other passes can use their values. This is
// the one pass that changes a model's inputs.
ONNX_LIGHT_PASSES_API size_t FreezeDefaults(ir::Model& model);

// Calls become copies of the function's body. A call stays if a node of it would mean something
// else at the model's opset. Throws, before any change, for a function that calls itself, and if
// the copies would have over `max_nodes` nodes.
ONNX_LIGHT_PASSES_API size_t InlineFunctions(ir::Model& model,
                                             size_t max_nodes = ops::kMostInlinedNodes);

// For a format that has no functions, and knows the opset of each node: no call stays. Returns the
// copies, in subgraphs too, whose function imports another opset than the model, with that opset.
// It throws as InlineFunctions does.
ONNX_LIGHT_PASSES_API std::unordered_map<const ir::Node*, int64_t> InlineAllFunctions(
    ir::Model& model);

// What folding may do, and how much larger it may make the model.
struct FoldOptions {
  // A node stays if its results outweigh the constants that it frees by more than this,
  int64_t max_growth_bytes = int64_t{1} << 20;
  // or if the model would by then have grown by more than this, within one call.
  int64_t max_total_growth_bytes = int64_t{32} << 20;
  // Folding DequantizeLinear hides from a runtime that the model is quantized.
  bool fold_dequantize = false;
  // Whether to believe the declared shapes of inner values. Those are often left stale when a model
  // is made dynamic, so by default only the inputs count, and what is inferred from them.
  bool trust_value_info = false;
  // Nodes for which it returns true stay.
  std::function<bool(const ir::Node&)> keep;
  // An operator may have changed in an opset that is newer than ours, and a file would keep the
  // result that we gave it.
  bool fold_newer_opsets = false;
};

// Runs the standard nodes whose inputs are all constant, with the kernels that are registered. One
// that is random, has no kernel or fails stays as it is. The results are in memory.
ONNX_LIGHT_PASSES_API size_t FoldConstants(ir::Model& model, const FoldOptions& options = {});

// The next four infer shapes first, and use only what holds for every input that the model accepts.
//
// Makes constants of the sizes that inference knows, and of the shapes that Reshape and Expand get.
// Of several nodes that compute the same sizes, one stays. A CastLike becomes a Cast.
ONNX_LIGHT_PASSES_API size_t FoldShapes(ir::Model& model, const FoldOptions& options = {});
// Removes the nodes that give an input back at the shapes that they get, such as a Slice of
// everything or a Mul by 1. Without an Add of 0, a negative zero keeps its sign.
ONNX_LIGHT_PASSES_API size_t RemoveIdleNodes(ir::Model& model, const FoldOptions& options = {});
// Makes one node of two in a row that only move or widen elements, such as two Transposes.
ONNX_LIGHT_PASSES_API size_t MergeChains(ir::Model& model, const FoldOptions& options = {});
// Folds a Pad, and a Mul or Add by channel, into a convolution, and makes a Gemm of MatMul and Add.
ONNX_LIGHT_PASSES_API size_t FoldIntoLayers(ir::Model& model, const FoldOptions& options = {});

// How often one kind of change was made.
struct Change {
  std::string what;  // Such as "identities removed".
  size_t count = 0;
};

// Runs all of the above but FreezeDefaults, until little is left to gain, and returns what changed.
// Large new weights go to temporary files, which are mapped. It throws as InlineFunctions does, and
// a std::runtime_error if those files cannot be written.
ONNX_LIGHT_PASSES_API std::vector<Change> Optimize(ir::Model& model,
                                                   const FoldOptions& options = {});
// The same without the passes that infer shapes, and with new weights in memory. It links less
// code.
ONNX_LIGHT_PASSES_API std::vector<Change> OptimizeWithoutShapes(ir::Model& model,
                                                                const FoldOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::passes
