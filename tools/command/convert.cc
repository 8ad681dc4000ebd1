// Rewrites a model, with the edits that the options ask for.
#include <algorithm>
#include <iostream>
#include <optional>
#include <sstream>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/analysis/wording.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/editing.h"
#include "onnxlight/passes/float16.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/system/error.h"
#include "tools/command/editable_model.h"
#include "tools/command/model_file.h"
#include "tools/command/verify.h"
#include "tools/command/write_model.h"

namespace ONNX_LIGHT_NAMESPACE::command {

namespace {

// `check` lists them all.
constexpr size_t kMostFaultsShown = 10;

bool FixesSizes(const ConvertSettings& settings) {
  return !settings.sizes.dims.empty() || !settings.sizes.shapes.empty();
}

// Even a shape can depend on a small tensor in a data file.
bool NeedsTensorData(const ConvertSettings& settings) {
  return settings.optimize || settings.infer_shapes || settings.float16 || settings.verify ||
         FixesSizes(settings);
}

bool NeedsEditableGraph(const ConvertSettings& settings) {
  return NeedsTensorData(settings) || settings.via_ir || settings.freeze_defaults ||
         !settings.new_names.empty() || !settings.metadata.empty();
}

void Optimize(ir::Model& model, std::ostream& report) {
  const size_t nodes_before = CountNodes(model);
  onnx_kernels::RegisterKernelFunctions();
  const std::vector<passes::Change> changes = passes::Optimize(model);
  for (const passes::Change& change : changes)
    report << change.what << ": " << change.count << '\n';
  if (changes.empty()) report << "nothing to optimize\n";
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

// A decoder has two inputs and two outputs for each layer, which say nothing new.
void ReportTypes(const char* role, std::vector<ir::Value*> values, std::ostream& report) {
  constexpr size_t kMostShown = 8;
  std::erase_if(values, [](const ir::Value* value) {
    return value->type() == nullptr || (value->is_input() && value->initializer() != nullptr);
  });
  for (size_t i = 0; i < std::min(values.size(), kMostShown); ++i) {
    const std::string text = values[i]->name() + ": " + analysis::TypeText(*values[i]->type());
    report << role << ' ' << utils::Printable(text) << '\n';
  }
  if (values.size() > kMostShown) {
    report << "and " << analysis::CountText(values.size() - kMostShown, role) << " more\n";
  }
}

// Users name what they see in IN, and the renaming has come first.
std::vector<std::string> WithNewNames(std::vector<std::string> names,
                                      const ConvertSettings& settings) {
  for (std::string& name : names) {
    const auto renamed = settings.new_names.find(name);
    if (renamed != settings.new_names.end()) name = renamed->second;
  }
  return names;
}

void Edit(ir::Model& model, const ConvertSettings& settings, std::ostream& report) {
  const std::string location = DataLocationOf(model);
  if (const size_t frozen = settings.freeze_defaults ? passes::FreezeDefaults(model) : 0) {
    report << "inputs made constant: " << frozen << '\n';
  }
  if (FixesSizes(settings)) passes::FixSizes(model, settings.sizes);
  if (!settings.new_names.empty()) passes::RenameValues(model, settings.new_names);
  for (const auto& [key, value] : settings.metadata) passes::SetMetadata(model, key, value);
  if (settings.optimize) Optimize(model, report);
  // Folding may have settled sizes that inference alone could not.
  if (settings.optimize && FixesSizes(settings)) passes::FixSizes(model, {});
  if (settings.float16) {
    const passes::Float16Options options = {WithNewNames(settings.keep_float, settings)};
    report << passes::ConvertToFloat16(model, options).ToString();
  }
  if (settings.optimize || settings.float16) {
    if (!location.empty()) MoveLargeTensors(model, location, settings.save);
    const auto defaults = std::ranges::count_if(model.graph().initializers(), &ir::Value::is_input);
    if (defaults != 0) {
      report << "initializers that are also inputs, and so not constant without --freeze-defaults: "
             << defaults << '\n';
    }
  }
  if (settings.infer_shapes) InferShapes(model, report);
  if (FixesSizes(settings)) {
    if (!settings.infer_shapes) ReportFaults(analysis::Shapes(model), report);
    ReportTypes("input", model.graph().inputs(), report);
    ReportTypes("output", model.graph().outputs(), report);
  }
}

}  // namespace

ExitStatus Convert(const Input& input, const ConvertSettings& settings) {
  const Payloads payloads = PayloadsToRead(input, settings);
  if (!NeedsEditableGraph(settings)) {
    WriteModel(ReadModel(input, payloads), input, settings);
    return kFine;
  }
  ir::Model model = ReadEditable(input, NeedsTensorData(settings) ? Payloads::kAll : payloads);
  std::ostringstream report;
  std::optional<Verifier> verifier;
  WithPath(input, [&] {
    if (settings.verify) verifier.emplace(input, settings, model);
    Edit(model, settings, report);
  });
  ModelProto result = ir::encode_model_proto(std::move(model));
  if (verifier && !verifier->Accepts(result, report)) {
    std::cerr << report.str() << "onnxlight: the results differ, so "
              << utils::Printable(settings.output) << " was not written\n";
    return kBadInput;
  }
  WriteModel(std::move(result), input, settings);
  ReportStream(settings) << report.str();
  return kFine;
}

}  // namespace ONNX_LIGHT_NAMESPACE::command
