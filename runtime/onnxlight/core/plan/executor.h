#pragma once

#include <string>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/runtime_context.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

class OutputBuffers;
struct Selection;

// Each may be null.
struct RunChoices {
  const Selection* selection = nullptr;
  const OutputBuffers* buffers = nullptr;
};

// Both take a value for each input of the block, and leave one for each output in their place.
void RunPlan(const Plan& plan, RuntimeContext& rt, std::vector<Value>& values,
             const RunChoices& choices);
// For the subgraphs of the step that is running.
void RunBlock(const Block& block, RuntimeContext& rt, std::vector<Value>& values);

// Such as " for input float[2]". Leaves out those that the kernel has taken or released.
std::string DescribeInputs(const Step& step, const Value* slots);
// Throws the current exception again, with the step before its message and `ending` after it. It
// keeps its type, or gets that of `blame` if it has none of ours.
[[noreturn]] void RethrowAt(const Step& step, wire::Blame blame, const std::string& ending);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
