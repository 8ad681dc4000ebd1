// Rewrites that keep a model's inputs, outputs and results, and add only standard operators. Each
// can be used alone, covers subgraphs and function bodies, and returns how many changes it made.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// Nodes that no output depends on, and initializers that nothing reads.
ONNX_LIGHT_PASSES_API size_t RemoveDeadNodes(ir::Model& model);
// Functions that the graph never reaches, with the imports that only they needed.
ONNX_LIGHT_PASSES_API size_t RemoveUnusedFunctions(ir::Model& model);
// Identity, Dropout outside training, and a Cast, Transpose or Concat that changes nothing.
ONNX_LIGHT_PASSES_API size_t RemoveIdentities(ir::Model& model);
// Constant nodes become initializers, except in functions.
ONNX_LIGHT_PASSES_API size_t LiftConstants(ir::Model& model);
// Those of one graph that have the same type, shape and bits, however they are stored.
ONNX_LIGHT_PASSES_API size_t MergeDuplicateInitializers(ir::Model& model);
// Standard nodes of one graph that have the same inputs and attributes, and are not random.
ONNX_LIGHT_PASSES_API size_t MergeCommonSubexpressions(ir::Model& model);
// Into the float or double weights of the Conv or ConvTranspose before it.
ONNX_LIGHT_PASSES_API size_t FoldBatchNormalization(ir::Model& model);
// A Reshape whose shape is made of constants and of its input's own sizes gets a constant one.
ONNX_LIGHT_PASSES_API size_t FoldReshapes(ir::Model& model);
// An If whose condition is constant becomes the nodes of that branch.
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
ONNX_LIGHT_PASSES_API std::unordered_map<const ir::Node*, int64_t> InlineAllFunctions(
    ir::Model& model);

struct FoldOptions {
  // A node stays if its results outweigh the constants that it frees by more than this,
  int64_t max_growth_bytes = int64_t{1} << 20;
  // or if the model would by then have grown by more than this.
  int64_t max_total_growth_bytes = int64_t{32} << 20;
  // Folding DequantizeLinear hides from a runtime that the model is quantized.
  bool fold_dequantize = false;
  // Shape and Size fold for static axes of the model's inputs. With this, for any declared value;
  // but value_info is often left stale when a model is made dynamic.
  bool trust_value_info = false;
  // Nodes for which it returns true stay.
  std::function<bool(const ir::Node&)> keep;
  // An operator may have changed in an opset that is newer than ours, and a file would keep the
  // result that we gave it.
  bool fold_newer_opsets = false;
};

// Runs the standard nodes whose inputs are all constant, with the kernels that are registered. One
// that is random, has no kernel or fails stays as it is.
ONNX_LIGHT_PASSES_API size_t FoldConstants(ir::Model& model, const FoldOptions& options = {});

struct Change {
  std::string what;  // Such as "identities removed".
  size_t count = 0;
};

// Runs all of the above but FreezeDefaults, until little is left to gain. Returns what changed.
ONNX_LIGHT_PASSES_API std::vector<Change> Optimize(ir::Model& model,
                                                   const FoldOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::passes
