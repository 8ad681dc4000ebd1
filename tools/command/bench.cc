#include <absl/strings/str_format.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <ostream>

#include "onnxlight/wire/os.h"
#include "onnxlight/workbench/timing.h"
#include "tools/command/run_inputs.h"
#include "tools/command/session_report.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

using namespace core::runtime;
using Json = nlohmann::ordered_json;

void PrintInputs(const RuntimeSession& session, const NamedValues& inputs, const NamedValues& given,
                 std::ostream& out) {
  if (!inputs.empty()) out << '\n';
  for (const Port& port : session.inputs()) {
    if (!inputs.contains(port.name)) continue;
    out << absl::StrFormat("%-14s%s: %s%s\n", "input", utils::Printable(port.name),
                           inputs.at(port.name).Describe(),
                           given.contains(port.name) ? "" : ", made up");
  }
}

Json InputsJson(const RuntimeSession& session, const NamedValues& inputs,
                const NamedValues& given) {
  Json list = Json::array();
  for (const Port& port : session.inputs()) {
    if (!inputs.contains(port.name)) continue;
    const Value& value = inputs.at(port.name);
    Json entry = {{"name", port.name}, {"type", value.Describe()}};
    if (value.is_tensor()) {
      entry["shape"] = std::vector<int64_t>(value.shape().begin(), value.shape().end());
    }
    entry["made_up"] = !given.contains(port.name);
    list.push_back(std::move(entry));
  }
  return list;
}

void PrintProfile(const workbench::Profile& profile, bool lists_nodes, std::ostream& out) {
  double total = 0;
  for (const workbench::OperatorTime& time : profile.operators) total += time.ms;
  const auto print = [&](double ms, int64_t calls, const std::string& what) {
    out << absl::StrFormat("%10.4f %5.1f%% %6d  %s\n", ms, 100 * ms / total, calls, what);
  };
  if (profile.nodes.empty()) return;
  out << "\n        ms  share  calls  operator\n";
  for (const workbench::OperatorTime& time : profile.operators)
    print(time.ms, time.calls, time.name);
  if (!lists_nodes) return;
  out << "\n        ms  share  calls  node\n";
  for (const workbench::NodeTime& time : profile.nodes) {
    print(time.ms, time.calls, time.name + " (" + time.operator_name + ")");
  }
}

void AddProfileJson(const workbench::Profile& profile, bool lists_nodes, Json& figures) {
  for (const workbench::OperatorTime& time : profile.operators) {
    figures["profile"].push_back({{"operator", time.name}, {"ms", time.ms}, {"calls", time.calls}});
  }
  if (!lists_nodes) return;
  for (const workbench::NodeTime& time : profile.nodes) {
    figures["nodes"].push_back({{"name", time.name},
                                {"operator", time.operator_name},
                                {"ms", time.ms},
                                {"calls", time.calls}});
  }
}

// A model, or a config of weights, may be named *.json too.
void RefuseTraceOverInput(const Input& input, const BenchSettings& settings) {
  const wire::os::FileInfo trace = wire::os::Stat(settings.trace);
  if (trace.kind != wire::os::FileInfo::kRegular) return;
  for (const std::string& path : {input.path, settings.weights}) {
    if (!trace.IsSameFile(wire::os::Stat(path))) continue;
    wire::Fail({utils::Printable(path), ": the trace would replace this file; name another"});
  }
}

}  // namespace

ExitStatus Bench(const Input& input, const BenchSettings& settings) {
  if (!settings.trace.empty()) RefuseTraceOverInput(input, settings);
  const auto start = std::chrono::steady_clock::now();
  RuntimeContext rt = MakeContext(input);
  NamedValues weights;
  const RuntimeSession session = OpenSession(input, settings, rt, weights);
  const std::chrono::duration<double, std::milli> load = std::chrono::steady_clock::now() - start;

  const WarningsAtEnd warnings(input, session);
  workbench::InputChoice choice = ReadInputChoice(settings, session.model());
  const NamedValues given = choice.values;
  choice.values.insert(weights.begin(), weights.end());
  workbench::RunTimes times;
  const NamedValues inputs = workbench::WithMadeUpInputs(session, choice, rt, [&](const auto& all) {
    times = workbench::TimeRuns(session, all, rt, settings.runs);
  });
  NamedValues shown = inputs;  // A model may have thousands of weights.
  std::erase_if(shown, [&](const auto& entry) {
    return weights.contains(entry.first) && !given.contains(entry.first);
  });
  Json figures;
  figures["load_ms"] = load.count();
  figures["first_run_ms"] = times.first_run_ms;
  figures["median_ms"] = times.median_ms;
  figures["peak_rss_mb"] = static_cast<double>(wire::os::PeakResidentMemory()) / (1 << 20);
  figures["runs"] = times.runs;
  figures["threads"] = rt.num_threads();

  workbench::Profile profile;
  if (settings.profile || settings.lists_nodes) {
    profile = workbench::ProfileNodes(session, inputs, rt, times.runs);
  }
  if (!settings.trace.empty())
    workbench::TraceRuns(session, inputs, rt, times.runs, settings.trace);
  std::ostream& out = TextStreamBeside(settings.trace);
  if (!settings.as_json) {
    for (const auto& [name, value] : figures.items()) {
      out << absl::StrFormat("%-14s%.5g\n", name, value.get<double>());
    }
    PrintInputs(session, shown, given, out);
    PrintProfile(profile, settings.lists_nodes, out);
    if (settings.report) PrintSessionReport(session.Report(), out);
    return kFine;
  }
  figures["inputs"] = InputsJson(session, shown, given);
  AddProfileJson(profile, settings.lists_nodes, figures);
  if (settings.report) figures["report"] = SessionReportJson(session.Report());
  // In ASCII, so that no name can act on a terminal.
  out << figures.dump(2, ' ', true, nlohmann::json::error_handler_t::replace) << '\n';
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
