// The passes that make new constants, for a caller that runs them several times. Internal; the CPU
// backend uses it.
#pragma once

#include <cstdint>
#include <functional>

#include "onnxlight/passes/batch_normalization.h"
#include "onnxlight/passes/passes.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// What the passes over one model share.
struct Folding {
  // By how much they have let the model grow. FoldOptions::max_total_growth_bytes bounds it.
  int64_t growth_bytes = 0;
  // If it is set, it hears of each new constant that may be large.
  std::function<void(ir::Value&)> on_new_constant = nullptr;
};

ONNX_LIGHT_PASSES_API size_t FoldConstantsWithin(ir::Model& model, const FoldOptions& options,
                                                 Folding& folding);
size_t FoldBatchNormalizationWithin(ir::Model& model, const FoldOptions& options, Folding& folding);

// A Conv or ConvTranspose, named "convolution", whose "weights" and "bias" are constant.
ir::pattern::Pattern FoldableConvolution();
// Lets that convolution do the work of the match's root, which is `affine`, and removes the root.
// Returns false, and changes nothing, if the two do not fit or the weights would overflow.
bool FoldIntoConvolution(const ir::pattern::Match& match, Affine affine, const FoldOptions& options,
                         Folding& folding);

// Adds to the entry of that name, and returns whether the count is above 0.
bool NoteChange(std::vector<Change>& changes, const char* what, size_t count);
// The passes of Optimize that need no inferred shapes, from its first step to its last. They are in
// a file of their own, so that a program which only runs models links no more.
void InlineAndSort(ir::Model& model, std::vector<Change>& changes);
void RunBasicPasses(ir::Model& model, const FoldOptions& options, Folding& folding,
                    std::vector<Change>& changes);

}  // namespace ONNX_LIGHT_NAMESPACE::passes
