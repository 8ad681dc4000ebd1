#include "onnxlight/workbench/inner_values.h"

#include <algorithm>

#include "onnxlight/workbench/comparing/value_table.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

ModelProto WithOutputs(ModelProto model, const std::vector<std::string>& names) {
  GraphProto& graph = *model.mutable_graph();
  utils::RepeatedPtrField<NodeProto> nodes;
  utils::RepeatedPtrField<ValueInfoProto> outputs;
  const ValueTable table(graph);
  std::map<std::string_view, const ValueInfoProto*> declared;
  for (const ValueInfoProto& output : graph.output()) declared[output.name()] = &output;
  std::set<std::string_view> seen;
  for (const std::string& name : names) {
    table.Require(name);
    if (!seen.insert(name).second) continue;
    ValueInfoProto& output = *outputs.Add();
    if (declared.contains(name)) output = *declared[name];
    output.set_name(name);
  }
  const std::vector<bool> is_needed = table.NodesBehind(names, [](const auto&) { return true; });
  for (size_t position = 0; position < is_needed.size(); ++position) {
    if (is_needed[position]) *nodes.Add() = *table.nodes()[position];
  }
  *graph.mutable_node() = std::move(nodes);
  *graph.mutable_output() = std::move(outputs);
  return model;
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
