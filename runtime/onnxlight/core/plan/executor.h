#pragma once

#include <string>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Both take a value for each input of the block, and leave one for each output in their place.
void RunPlan(const Plan& plan, RuntimeContext& rt, std::vector<Value>& values);
// For the subgraphs of the step that is running.
void RunBlock(const Block& block, RuntimeContext& rt, std::vector<Value>& values);

// Throws the current exception again, with the step before its message and `ending` after it.
[[noreturn]] void RethrowAt(const Step& step, const std::string& ending);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
