#include <absl/strings/str_format.h>

#include <chrono>
#include <iostream>
#include <nlohmann/json.hpp>

#include "onnxlight/wire/os.h"
#include "onnxlight/workbench/inputs.h"
#include "onnxlight/workbench/timing.h"
#include "tools/command/run_inputs.h"
#include "tools/command/session_report.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;
using workbench::OperatorTime;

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
  const auto start = std::chrono::steady_clock::now();
  RuntimeContext rt = MakeContext(input);
  NamedValues weights;
  const RuntimeSession session = OpenSession(input, settings, rt, weights);
  const std::chrono::duration<double, std::milli> load = std::chrono::steady_clock::now() - start;

  const WarningsAtEnd warnings(input, session);
  NamedValues inputs = ReadInputs(settings, session, std::move(weights));
  workbench::AddRandomInputs(session, settings.dims, rt, inputs);
  const workbench::RunTimes times = workbench::TimeRuns(session, inputs, rt, settings.runs);
  figures["load_ms"] = load.count();
  figures["first_run_ms"] = times.first_run_ms;
  figures["median_ms"] = times.median_ms;
  figures["peak_rss_mb"] = static_cast<double>(wire::os::PeakResidentMemory()) / (1 << 20);
  figures["runs"] = times.runs;
  figures["threads"] = rt.num_threads();

  std::vector<OperatorTime> profile;
  if (settings.profile) profile = workbench::ProfileRuns(session, inputs, rt, times.runs);
  if (!settings.as_json) {
    Print(figures, profile);
    if (settings.report) PrintSessionReport(session.Report());
    return kFine;
  }
  for (const OperatorTime& time : profile) {
    figures["profile"].push_back({{"operator", time.name}, {"ms", time.ms}, {"calls", time.calls}});
  }
  if (settings.report) figures["report"] = SessionReportJson(session.Report());
  // In ASCII, so that no name can act on a terminal.
  std::cout << figures.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) << '\n';
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
