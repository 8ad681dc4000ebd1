#include <algorithm>
#include <ostream>
#include <sstream>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/passes.h"
#include "tools/command/editable_model.h"
#include "tools/command/model_file.h"
#include "tools/command/write_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {

namespace {

// `check` lists them all.
constexpr size_t kMostFaultsShown = 10;

void Optimize(ir::Model& model, const ConvertSettings& settings, std::ostream& report) {
  const size_t nodes_before = CountNodes(model);
  const std::string location = DataLocationOf(model);
  const size_t frozen = settings.freeze_defaults ? passes::FreezeDefaults(model) : 0;
  onnx_kernels::RegisterKernelFunctions();
  std::vector<passes::Change> changes = passes::Optimize(model);
  if (frozen != 0) changes.insert(changes.begin(), {"inputs made constant", frozen});
  if (!location.empty()) MoveLargeTensors(model, location, settings.save);

  for (const passes::Change& change : changes)
    report << change.what << ": " << change.count << '\n';
  if (changes.empty()) report << "nothing to optimize\n";
  const auto defaults = std::ranges::count_if(model.graph().initializers(), &ir::Value::is_input);
  if (defaults != 0) {
    report << "initializers that are also inputs, and so not constant without --freeze-defaults: "
           << defaults << '\n';
  }
  report << "nodes: " << nodes_before << " -> " << CountNodes(model) << '\n';
}

void ReportFaults(const analysis::Shapes& shapes, std::ostream& report) {
  using Fault = analysis::ShapeFault;
  size_t count = 0;
  for (const Fault& fault : shapes.faults()) {
    const bool is_about_a_node = fault.value == nullptr && fault.kind != Fault::kTolerated;
    if (!is_about_a_node || ++count > kMostFaultsShown) continue;
    report << "warning: " << (fault.node != nullptr ? fault.node->Describe() + ": " : "")
           << fault.message << '\n';
  }
  if (count > kMostFaultsShown) report << "warning: there are more faults, which `check` lists\n";
}

void InferShapes(ir::Model& model, std::ostream& report) {
  const analysis::Shapes shapes(model);
  ReportFaults(shapes, report);
  size_t values = 0;
  size_t sized = 0;
  size_t outdated = 0;
  for (const ir::Graph* graph : model.graph().graphs()) {
    for (const ir::Node* node : graph->nodes()) {
      for (const ir::Value* value : node->outputs()) {
        if (value == nullptr) continue;
        const analysis::Type& type = shapes[value];
        ++values;
        sized += type.shape && std::ranges::all_of(*type.shape, &analysis::Size::is_named);
        outdated += analysis::IsOutdated(type, *value);
      }
    }
  }
  analysis::WriteValueInfo(shapes, model);
  if (outdated != 0) report << "outdated declarations replaced: " << outdated << '\n';
  report << "values with every size known: " << sized << " of " << values << '\n';
}

}  // namespace

ExitStatus Convert(const Input& input, const ConvertSettings& settings) {
  const Payloads payloads = PayloadsToRead(input, settings);
  if (!settings.optimize && !settings.infer_shapes && !settings.via_ir) {
    WriteModel(ReadModel(input, payloads), input, settings);
    return kFine;
  }
  // Even a shape can depend on a small tensor in a data file. Those files are only mapped.
  const bool needs_values = settings.optimize || settings.infer_shapes;
  ir::Model model = ReadEditable(input, needs_values ? Payloads::kAll : payloads);
  std::ostringstream report;
  WithPath(input, [&] {
    if (settings.optimize) Optimize(model, settings, report);
    if (settings.infer_shapes) InferShapes(model, report);
  });
  WriteModel(ir::encode_model_proto(std::move(model)), input, settings);
  ReportStream(settings) << report.str();
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
