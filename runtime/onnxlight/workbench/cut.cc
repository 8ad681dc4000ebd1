#include "onnxlight/workbench/cut.h"

#include <algorithm>

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/kernels/kernels.h"
#include "onnxlight/passes/extract.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {
namespace {

[[noreturn]] void FailUnknownValue(ir::Graph& graph, const std::string& name) {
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

std::vector<ir::Value*> ValuesNamed(ir::Graph& graph, const std::vector<std::string>& names) {
  std::vector<ir::Value*> values;
  for (const std::string& name : names) {
    values.push_back(graph.FindValue(name));
    if (values.back() == nullptr) FailUnknownValue(graph, name);
  }
  return values;
}

}  // namespace

ir::Model Cut(ir::Model& model, const std::vector<std::string>& input_names,
              const std::vector<std::string>& output_names) {
  const std::vector<ir::Value*> inputs = ValuesNamed(model.graph(), input_names);
  std::vector<ir::Value*> outputs = ValuesNamed(model.graph(), output_names);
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

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
