#include "onnxlight/workbench/timing.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/trace.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using Clock = std::chrono::steady_clock;

// Where no count is given: as many runs as fit in this time, within these counts.
constexpr double kTimeBudgetMs = 1000;
constexpr int64_t kFewestRuns = 5;
constexpr int64_t kMostRuns = 10000;
// A viewer takes long to open more, and they would show nothing new.
constexpr int64_t kMostTracedRuns = 10;

// A profiler refers to the frame that sets it, so it must go with that frame.
class ProfilerScope {
 public:
  ProfilerScope(RuntimeContext& rt, NodeProfiler profiler) : rt_(rt) {
    rt.set_profiler(std::move(profiler));
  }
  ProfilerScope(const ProfilerScope&) = delete;
  ProfilerScope& operator=(const ProfilerScope&) = delete;
  ~ProfilerScope() { rt_.set_profiler(nullptr); }

 private:
  RuntimeContext& rt_;
};

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

RunTimes TimeRuns(const RuntimeSession& session, const NamedValues& inputs, RuntimeContext& rt,
                  int64_t runs) {
  if (runs < 0) wire::Fail(wire::kBadInput, {"cannot time ", runs, " runs"});
  const auto time_one_run = [&] {
    const Clock::time_point before = Clock::now();
    session.Run(inputs, rt);
    return MillisecondsSince(before);
  };
  const double first = time_one_run();
  const Clock::time_point start = Clock::now();
  const auto wanted = [&] {
    if (runs != 0) return runs;
    return MillisecondsSince(start) < kTimeBudgetMs ? kMostRuns : kFewestRuns;
  };
  std::vector<double> times;
  while (std::ssize(times) < wanted()) times.push_back(time_one_run());
  std::ranges::sort(times);
  const double median = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  return {first, median, std::ssize(times)};
}

std::vector<OperatorTime> ProfileRuns(const RuntimeSession& session, const NamedValues& inputs,
                                      RuntimeContext& rt, int64_t runs) {
  return ProfileNodes(session, inputs, rt, runs).operators;
}

Profile ProfileNodes(const RuntimeSession& session, const NamedValues& inputs, RuntimeContext& rt,
                     int64_t runs) {
  if (runs < 1) wire::Fail(wire::kBadInput, {"cannot profile ", runs, " runs"});
  Profile profile;
  std::map<const NodeProto*, size_t> positions;
  const ProfilerScope scope(rt, [&](const NodeProto& node, int64_t nanoseconds) {
    const auto [position, is_new] = positions.try_emplace(&node, profile.nodes.size());
    if (is_new) {
      const bool is_unnamed = node.name().empty() && node.output_size() > 0;
      profile.nodes.push_back({utils::Printable(is_unnamed ? node.output(0) : node.name()),
                               utils::Printable(analysis::OperatorText(node))});
    }
    NodeTime& time = profile.nodes[position->second];
    time.ms += static_cast<double>(nanoseconds) / 1e6 / static_cast<double>(runs);
    ++time.calls;
  });
  for (int64_t run = 0; run < runs; ++run) session.Run(inputs, rt);
  std::map<std::string, OperatorTime> by_name;
  for (NodeTime& node : profile.nodes) {
    OperatorTime& time = by_name[node.operator_name];
    time.ms += node.ms;
    time.calls += node.calls;
    node.calls /= runs;
  }
  for (const auto& [name, time] : by_name) {
    profile.operators.push_back({name, time.ms, time.calls / runs});
  }
  std::ranges::sort(profile.operators, std::greater(), &OperatorTime::ms);
  std::ranges::sort(profile.nodes, std::greater(), &NodeTime::ms);
  return profile;
}

void TraceRuns(const RuntimeSession& session, const NamedValues& inputs, RuntimeContext& rt,
               int64_t runs, const utils::PathRef& path) {
  Trace trace;
  const ProfilerScope scope(
      rt, [&](const NodeProto& node, int64_t nanoseconds) { trace.AddNode(node, nanoseconds); });
  for (int64_t run = 0; run < std::min(runs, kMostTracedRuns); ++run) {
    const Clock::time_point start = Clock::now();
    session.Run(inputs, rt);
    trace.AddSpan("model_run", start);
  }
  trace.Save(path);
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
