// Times the runs of a session. A run that fails throws its own error.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Wall-clock times, in milliseconds.
struct RunTimes {
  double first_run_ms = 0;
  double median_ms = 0;  // Of the runs after the first.
  int64_t runs = 0;      // How many those were.
};

// Makes one run, and then `runs` more. With 0, it makes as many as fit in a second, and at least 5.
ONNX_LIGHT_WORKBENCH_API RunTimes TimeRuns(const core::runtime::RuntimeSession& session,
                                           const core::runtime::NamedValues& inputs,
                                           core::runtime::RuntimeContext& rt, int64_t runs = 0);

// The time of all nodes of one operator in a run, and how often they ran.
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

// The time of one node of the plan, which may stand for several of the model.
struct NodeTime {
  std::string name;           // Of the node, or else of its first output. It is safe to print.
  std::string operator_name;  // Safe to print.
  double ms = 0;
  int64_t calls = 0;
};

// The times of one run, as the mean of several. Each list has the slowest first.
struct Profile {
  std::vector<OperatorTime> operators;
  std::vector<NodeTime> nodes;
};

// As ProfileRuns, and also for each node.
ONNX_LIGHT_WORKBENCH_API Profile ProfileNodes(const core::runtime::RuntimeSession& session,
                                              const core::runtime::NamedValues& inputs,
                                              core::runtime::RuntimeContext& rt, int64_t runs = 1);

// Makes `runs` runs, but no more than 10, and saves their nodes as a Trace does, for Perfetto. It
// too replaces the context's profiler, and leaves none.
ONNX_LIGHT_WORKBENCH_API void TraceRuns(const core::runtime::RuntimeSession& session,
                                        const core::runtime::NamedValues& inputs,
                                        core::runtime::RuntimeContext& rt, int64_t runs,
                                        const utils::PathRef& path);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
