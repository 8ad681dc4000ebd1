#include "onnxlight/passes/extract.h"

#include <algorithm>
#include <ostream>
#include <sstream>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/wire/error.h"
#include "tools/command/editable_model.h"
#include "tools/command/write_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {
namespace {

[[noreturn]] void FailUnknown(ir::Graph& graph, const std::string& name) {
  const std::string start = "the graph has no value " + utils::Quoted(name);
  for (const ir::Graph* inner : graph.graphs()) {
    if (inner->FindValue(name) != nullptr) {
      wire::Fail({start, "; that is inside ", inner->owner()->Describe(), ", which cannot be cut"});
    }
  }
  for (const ir::Node* node : graph.nodes()) {
    if (node->name() == name && node->output() != nullptr) {
      wire::Fail({start, "; the node of that name makes ", utils::Quoted(node->output()->name())});
    }
  }
  wire::Fail({start});
}

std::vector<ir::Value*> Named(ir::Graph& graph, const std::vector<std::string>& names) {
  std::vector<ir::Value*> values;
  for (const std::string& name : names) {
    values.push_back(graph.FindValue(name));
    if (values.back() == nullptr) FailUnknown(graph, name);
  }
  return values;
}

ir::Model Cut(ir::Model& model, const ExtractSettings& settings) {
  const std::vector<ir::Value*> inputs = Named(model.graph(), settings.inputs);
  std::vector<ir::Value*> outputs = Named(model.graph(), settings.outputs);
  std::vector<ir::Value*> edge = inputs;
  edge.insert(edge.end(), outputs.begin(), outputs.end());
  // The model's own inputs and outputs are as well declared as they were.
  std::erase_if(edge,
                [](const ir::Value* value) { return value->is_input() || value->is_output(); });
  const analysis::Shapes shapes(model);
  for (ir::Value* value : edge) {
    const bool is_stale = analysis::IsOutdated(shapes[value], *value);
    if (is_stale || !value->shape()) analysis::Declare(shapes[value], *value);
  }
  onnx_kernels::RegisterKernelFunctions();
  passes::ProbeTypes(model, edge);
  if (outputs.empty()) {
    for (ir::Value* output : model.graph().outputs()) {
      if (std::ranges::count(outputs, output) == 0) outputs.push_back(output);
    }
  }
  return passes::ExtractModel(model, inputs, outputs);
}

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
  WithPath(input, [&] { part = Cut(model, settings); });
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
