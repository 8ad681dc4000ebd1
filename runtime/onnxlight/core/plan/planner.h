#pragma once

#include <memory>
#include <vector>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/core/report.h"
#include "onnxlight/core/runtime_context.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Lays out the steps of the plan's model, and makes no kernels. The main block has an input for
// each of `inputs`; any other initializer is a constant.
void LayOutSteps(Plan& plan, const std::vector<Port>& inputs, const RuntimeContext& rt);

// The layout gives each value a slot of its own. This finds where each dies, and reuses its slot.
void ShareSlots(Plan& plan);

// Loads the constants, and makes the kernel of each step but those that the context has its own
// for. With `may_release`, kernels may free constants.
void MakeKernels(Plan& plan, RuntimeContext& rt, bool may_release);
// Makes those that were left out, and that this context has none for.
void MakeDeferredKernels(Plan& plan, RuntimeContext& rt);

SessionReport ReportOf(const Plan& plan);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
