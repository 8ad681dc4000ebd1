#include <ostream>
#include <sstream>

#include "onnxlight/analysis/wording.h"
#include "onnxlight/wire/error.h"
#include "onnxlight/workbench/cut.h"
#include "tools/command/editable_model.h"
#include "tools/command/write_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

void Report(const char* role, const std::vector<ir::Value*>& values, std::ostream& out) {
  for (const ir::Value* value : values) {
    const std::string type = value->type() != nullptr ? analysis::TypeText(*value->type()) : "?";
    out << role << ' ' << utils::Printable(value->name() + ": " + type) << '\n';
  }
}

}  // namespace

ExitStatus Extract(const Input& input, const ExtractSettings& settings) {
  ir::Model model = ReadEditable(input, Payloads::kAll);
  ir::Model part;
  WithPath(input, [&] { part = workbench::Cut(model, settings.inputs, settings.outputs); });
  std::ostringstream report;
  Report("input", part.graph().inputs(), report);
  Report("output", part.graph().outputs(), report);
  report << "nodes: " << CountNodes(model) << " -> " << CountNodes(part) << '\n';
  if (!model.details().training_info().empty()) report << "the training info is left out\n";

  ConvertSettings saving;
  saving.output = settings.output;
  WriteModel(ir::encode_model_proto(std::move(part)), input, saving);
  ReportStream(saving) << report.str();
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
