#pragma once

#include <string>

#include "onnxlight/core/value.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// A real may be off by atol + rtol * |expected|. Everything else must be equal.
struct Tolerance {
  double rtol = 1e-3;
  double atol = 1e-7;
};

// Empty if they agree. NaN agrees with NaN.
std::string DescribeDifference(const core::runtime::Value& got,
                               const core::runtime::Value& expected, Tolerance tolerance);

}  // namespace ONNX_LIGHT_NAMESPACE::command
