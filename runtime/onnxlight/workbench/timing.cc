#include "onnxlight/workbench/timing.h"

#include <algorithm>
#include <chrono>
#include <map>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

using namespace core::runtime;
using Clock = std::chrono::steady_clock;

// Where no count is given: as many runs as fit in this time, within these counts.
constexpr double kTimeBudgetMs = 1000;
constexpr int64_t kFewestRuns = 5;
constexpr int64_t kMostRuns = 10000;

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
  if (runs < 1) wire::Fail(wire::kBadInput, {"cannot profile ", runs, " runs"});
  std::map<std::string, OperatorTime> by_name;
  rt.set_profiler([&](const NodeProto& node, int64_t nanoseconds) {
    OperatorTime& time = by_name[utils::Printable(analysis::OperatorText(node))];
    time.ms += static_cast<double>(nanoseconds) / 1e6 / static_cast<double>(runs);
    ++time.calls;
  });
  try {
    for (int64_t run = 0; run < runs; ++run) session.Run(inputs, rt);
  } catch (...) {
    rt.set_profiler(nullptr);  // It refers to this frame.
    throw;
  }
  rt.set_profiler(nullptr);
  std::vector<OperatorTime> times;
  times.reserve(by_name.size());
  for (const auto& [name, time] : by_name) times.push_back({name, time.ms, time.calls / runs});
  std::ranges::sort(times, std::greater(), &OperatorTime::ms);
  return times;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
