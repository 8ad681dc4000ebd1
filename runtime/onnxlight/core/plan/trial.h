// A loop that makes no trip still gives its scan outputs a type and a shape, which many models do
// not declare. Trial runs of the body find them. As in onnxruntime, which infers them, a size is 0
// if it depends on one that the body's inputs leave open.
#pragma once

#include <span>
#include <vector>

#include "onnxlight/core/plan/iteration.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Gives the inputs of a first trip.
using FirstInputs = utils::FunctionRef<std::vector<Value>()>;

// `scans` stand for the outputs of `body` from number `first` on. A trial changes no value. If it
// fails, or could be noticed, the stacks stay as they are.
void FindEntryTypes(RuntimeContext& rt, const Block& body, FirstInputs first_inputs, size_t first,
                    std::span<Stack> scans);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
