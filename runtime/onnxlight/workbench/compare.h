// Compares the values that a run gave with those that it should give.
#pragma once

#include <string>

#include "onnxlight/core/value.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// A real may be off by atol + rtol * |expected|. Everything else must be equal.
struct Tolerance {
  double rtol = 1e-3;
  double atol = 1e-7;
  // For bfloat16 where it is more than rtol: two steps of that type, as in ONNX's test runner.
  double bfloat16_rtol = 1.0 / 64;
};

// Says how the two differ, in text that is safe to print. It is empty if they agree in kind, type,
// shape and elements. NaN agrees with NaN. value_gap.h also measures by how much they differ.
ONNX_LIGHT_WORKBENCH_API std::string DescribeDifference(const core::runtime::Value& got,
                                                        const core::runtime::Value& expected,
                                                        Tolerance tolerance = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
