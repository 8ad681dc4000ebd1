// Inputs that a model is likely to accept, for timing and comparing it without real data.
#pragma once

#include <cstdint>

#include "onnxlight/analysis/input_sizes.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

using analysis::InputSizes;

// What the caller settles about the inputs of a run. The rest is made up.
struct InputChoice {
  core::runtime::NamedValues values = {};
  InputSizes sizes = {};
};

// Calls `run` with a whole set of inputs, and returns that set. Inputs that `choice` lacks, and
// that have no default, are made up, the same in every call. Their sizes follow from the given
// inputs and from the graph; a size that nothing settles is `open_size`, or 1 for a batch and 224
// for the side of an image. docs/command.md has the rules.
//
// If `run` throws, it is called again with up to four other sets of sizes. If all fail, the first
// error is thrown, with its type and with the sizes that were used. Cancelling ends the search, as
// does running out of memory at the first try. A name in `choice.sizes` that the model lacks, or a
// size that contradicts it, is a utils::BadInputError.
ONNX_LIGHT_WORKBENCH_API core::runtime::NamedValues WithMadeUpInputs(
    const core::runtime::RuntimeSession& session, const InputChoice& choice,
    core::runtime::RuntimeContext& rt,
    utils::FunctionRef<void(const core::runtime::NamedValues&)> run, int64_t open_size = 1);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
