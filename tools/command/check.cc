#include <iostream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/runnable.h"
#include "tools/command/errors.h"
#include "tools/command/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

void PrintReport(const std::string& path, const analysis::CheckReport& report) {
  const std::string file = utils::Printable(path);
  std::string lines;
  size_t unlisted_warnings = report.warnings;
  for (const analysis::Fault& fault : report.faults) {
    const bool is_warning = fault.severity == analysis::Severity::kWarning;
    if (is_warning) --unlisted_warnings;
    lines += wire::Concat(
        {file, is_warning ? ": warning: " : ": ", fault.place, ": ", fault.message, "\n"});
  }
  if (unlisted_warnings != 0) {
    lines += wire::Concat({file, ": warning: and ", unlisted_warnings, " more\n"});
  }
  std::cerr << lines;
  if (report.ok()) {
    std::cout << file << ": ok\n";
  } else {
    std::cerr << file << ": " << analysis::CountText(report.errors, "fault") << '\n';
  }
}

// A file that cannot be read does not keep the next from being checked.
bool CheckFile(const Input& input, const CheckSettings& settings) {
  try {
    const ModelProto model = ReadModel(input, Payloads::kTouched);
    const analysis::CheckReport report = settings.runnable
                                             ? workbench::CheckRunnable(model, settings)
                                             : analysis::CheckModel(model, settings);
    PrintReport(input.path, report);
    return report.ok();
  } catch (const std::exception& error) {
    PrintError(error);
    return false;
  }
}

}  // namespace

ExitStatus Check(const Input& input, const CheckSettings& settings) {
  ExitStatus status = kFine;
  Input file = input;
  for (const std::string& path : settings.paths) {
    file.path = path;
    if (!CheckFile(file, settings)) status = kBadInput;
  }
  return status;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
