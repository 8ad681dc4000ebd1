#include <absl/strings/str_format.h>

#include <algorithm>
#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>
#include <random>
#include <set>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/wire/os.h"
#include "tools/command/describe.h"
#include "tools/command/run_inputs.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;
using Clock = std::chrono::steady_clock;

// Without --runs: as many as fit in this time, within these counts.
constexpr double kTimeBudgetMs = 1000;
constexpr size_t kFewestRuns = 5;
constexpr size_t kMostRuns = 10000;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// Integers are 0 or 1, since they are mostly indices, masks and token types.
Tensor RandomTensor(RuntimeContext& rt, DataType type, const Shape& shape, std::mt19937& random) {
  if (type == kString) return rt.Zeros(type, shape);
  Tensor values = rt.Allocate(kFloat, shape);
  std::uniform_real_distribution<float> uniform(0, 1);
  const bool is_real = onnx_kernels::IsReal(type);
  for (float& value : values.MutableValues<float>()) {
    value = is_real ? uniform(random) : static_cast<float>(random() % 2);
  }
  return onnx_kernels::Convert(rt, values, type);
}

void AddRandomInputs(const RuntimeSession& session, const std::map<std::string, int64_t>& dims,
                     RuntimeContext& rt, NamedValues& inputs) {
  std::mt19937 random;  // The same inputs each time.
  std::set<std::string> names;
  for (const Port& port : session.inputs()) {
    if (port.has_default || inputs.contains(port.name)) continue;
    if (port.type == nullptr || !port.type->tensor_type().has_shape()) {
      wire::Fail({"input ", utils::Quoted(port.name),
                  " is not a tensor of known rank; give it with --input"});
    }
    Shape shape;
    for (const TensorShapeProto::Dimension& dim : port.type->tensor_type().shape().dim()) {
      const auto given = dims.find(dim.dim_param());
      if (!dim.dim_param().empty()) names.insert(dim.dim_param());
      const bool is_fixed = dim.has_dim_value() && dim.dim_value() >= 0;
      shape.push_back(is_fixed ? dim.dim_value() : given != dims.end() ? given->second : 1);
    }
    const auto type = static_cast<DataType>(port.type->tensor_type().elem_type());
    inputs[port.name] = RandomTensor(rt, type, shape, random);
  }
  for (const auto& [name, size] : dims) {
    if (names.contains(name)) continue;
    std::string known;
    for (const std::string& other : names) known += " " + utils::Quoted(other);
    wire::Fail({"no random input has a dimension ", utils::Quoted(name), "; there are",
                known.empty() ? " none" : known});
  }
}

struct OperatorTime {
  std::string name;
  double ms = 0;
  int64_t calls = 0;
};

// For one run, the slowest first.
std::vector<OperatorTime> Profile(const RuntimeSession& session, const NamedValues& inputs,
                                  RuntimeContext& rt, int64_t runs) {
  std::map<std::string, OperatorTime> by_name;
  rt.set_profiler([&](const NodeProto& node, int64_t nanoseconds) {
    OperatorTime& time = by_name[utils::Printable(OperatorText(node))];
    time.ms += static_cast<double>(nanoseconds) / 1e6 / static_cast<double>(runs);
    ++time.calls;
  });
  for (int64_t run = 0; run < runs; ++run) session.Run(inputs, rt);
  rt.set_profiler(nullptr);
  std::vector<OperatorTime> times;
  times.reserve(by_name.size());
  for (const auto& [name, time] : by_name) times.push_back({name, time.ms, time.calls / runs});
  std::ranges::sort(times, std::greater(), &OperatorTime::ms);
  return times;
}

void Print(const nlohmann::ordered_json& figures, const std::vector<OperatorTime>& profile) {
  for (const auto& [name, value] : figures.items()) {
    std::cout << absl::StrFormat("%-14s%.5g\n", name, value.get<double>());
  }
  double total = 0;
  for (const OperatorTime& time : profile) total += time.ms;
  if (!profile.empty()) std::cout << "\n        ms  share  calls  operator\n";
  for (const OperatorTime& time : profile) {
    std::cout << absl::StrFormat("%10.4f %5.1f%% %6d  %s\n", time.ms, 100 * time.ms / total,
                                 time.calls, time.name);
  }
}

}  // namespace

ExitStatus Bench(const Input& input, const BenchSettings& settings) {
  nlohmann::ordered_json figures;
  Clock::time_point start = Clock::now();
  RegisterKernels(settings.reference);
  RuntimeContext rt = MakeContext(input);
  const RuntimeSession session = OpenSession(input, rt);
  figures["load_ms"] = MillisecondsSince(start);

  NamedValues inputs = ReadInputs(input, settings, session);
  AddRandomInputs(session, settings.dims, rt, inputs);
  const auto time_one_run = [&] {
    const Clock::time_point before = Clock::now();
    session.Run(inputs, rt);
    return MillisecondsSince(before);
  };
  figures["first_run_ms"] = time_one_run();
  std::vector<double> times;
  start = Clock::now();
  while (settings.runs != 0
             ? std::ssize(times) < settings.runs
             : times.size() <
                   (MillisecondsSince(start) < kTimeBudgetMs ? kMostRuns : kFewestRuns)) {
    times.push_back(time_one_run());
  }
  std::ranges::sort(times);
  figures["median_ms"] = (times[(times.size() - 1) / 2] + times[times.size() / 2]) / 2;
  figures["peak_rss_mb"] = static_cast<double>(wire::os::PeakResidentMemory()) / (1 << 20);
  figures["runs"] = times.size();
  figures["threads"] = rt.num_threads();

  std::vector<OperatorTime> profile;
  if (settings.profile) profile = Profile(session, inputs, rt, std::ssize(times));
  if (!settings.as_json) {
    Print(figures, profile);
    return kFine;
  }
  for (const OperatorTime& time : profile) {
    figures["profile"].push_back({{"operator", time.name}, {"ms", time.ms}, {"calls", time.calls}});
  }
  std::cout << figures.dump(2) << '\n';
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
