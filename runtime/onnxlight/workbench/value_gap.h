// Measures how far a value is from the one that was expected.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "onnxlight/core/value.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// A real may be off by atol + rtol * |expected|. Everything else must be equal.
struct Closeness {
  double rtol = 1e-3;
  // If it is not set, it is rtol times the median size of the expected tensor's elements that are
  // not 0. Rounding errors grow with the scale of a tensor, so no fixed number suits all models.
  std::optional<double> atol = {};
};

// How two values differ.
struct ValueGap {
  // Whether they differ by more than is allowed.
  bool differs() const { return !message.empty(); }

  // Empty if they agree. It is safe to print.
  std::string message;
  int64_t elements = 0;
  int64_t differing = 0;  // How many of them are off by more than is allowed.
  // The largest |got - expected| of all elements, also where they agree. It is infinite where only
  // one side is NaN, and for strings that differ.
  double largest = 0;
};

// Kinds and shapes must be equal, and NaN agrees with NaN. Reals of different widths are compared
// by their values, and so are integers. It needs little memory beyond the values themselves.
ONNX_LIGHT_WORKBENCH_API ValueGap MeasureGap(const core::runtime::Value& got,
                                             const core::runtime::Value& expected,
                                             const Closeness& closeness = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
