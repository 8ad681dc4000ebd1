// Times the runs of a session. A run that fails throws its own error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

struct RunTimes {
  double first_run_ms = 0;
  double median_ms = 0;  // Of the runs after the first.
  int64_t runs = 0;      // How many those were.
};

// With `runs` 0, it makes as many as fit in a second, and at least 5.
ONNX_LIGHT_WORKBENCH_API RunTimes TimeRuns(const core::runtime::RuntimeSession& session,
                                           const core::runtime::NamedValues& inputs,
                                           core::runtime::RuntimeContext& rt, int64_t runs = 0);

struct OperatorTime {
  std::string name;  // Safe to print.
  double ms = 0;
  int64_t calls = 0;
};

// The time of each operator in one run, as the mean of `runs`, the slowest first. It replaces the
// context's profiler, and leaves none.
ONNX_LIGHT_WORKBENCH_API std::vector<OperatorTime> ProfileRuns(
    const core::runtime::RuntimeSession& session, const core::runtime::NamedValues& inputs,
    core::runtime::RuntimeContext& rt, int64_t runs = 1);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
