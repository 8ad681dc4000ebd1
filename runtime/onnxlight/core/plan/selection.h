// What a run needs for only some of its outputs.
#pragma once

#include <vector>

#include "onnxlight/core/plan/plan.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Each has an entry for each step, or each input, of the main block.
struct Selection {
  std::vector<bool> runs_step;
  std::vector<bool> needs_input;
};

Selection Select(const Plan& plan, const std::vector<bool>& wants_output);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
