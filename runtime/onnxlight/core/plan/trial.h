// A loop that makes no trip still gives its scan outputs a type and a shape, which many models do
// not declare. One trial run of the body finds them.
#pragma once

#include <span>
#include <vector>

#include "onnxlight/core/plan/iteration.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// `scans` stand for the outputs of `body` from number `first` on. The trial changes no value. If it
// fails, or could be noticed, the stacks stay as they are.
void FindEntryTypes(RuntimeContext& rt, const Block& body,
                    utils::FunctionRef<std::vector<Value>()> first_inputs, size_t first,
                    std::span<Stack> scans);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
