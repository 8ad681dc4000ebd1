// The fused node "Formula": several elementwise steps in one pass over memory.
#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Values are numbered: the node's inputs, then the result of each step. The last is the output.
// The list of integers "steps" has three for each: an Operation or kFunctionStep, and two operands.
// A function's second operand is its first, and it takes its three floats from "functions".
inline constexpr int64_t kFunctionStep = -1;
inline constexpr int kMostFormulaSteps = 16;

void RegisterFormula(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
