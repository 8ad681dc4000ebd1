#include "onnxlight/passes/splice.h"

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

std::vector<ir::Node*> Splicer::CopyBody(const ir::Graph& body, ir::Node& site,
                                         ir::ValueMap& values) {
  ir::Graph& graph = site.graph();
  const auto [entry, is_new] = node_names_.try_emplace(&graph);
  std::unordered_set<std::string>& names = entry->second;
  if (is_new) {
    for (const ir::Node* node : graph.nodes()) names.insert(node->name());
  }
  // Only its end, or names would grow with each level of calls.
  const std::string& label = site.name().empty() ? site.op_type() : site.name();
  const std::string prefix = label.substr(label.rfind('/') + 1) + "/";
  for (const ir::Value* value : body.initializers()) ir::CopyValue(*value, graph, values);
  std::vector<ir::Node*> copies = ir::CopyNodes(body.TopologicalOrder(), graph, &site, values,
                                                prefix, ir::OtherOpset::kCopyAsWritten);
  for (ir::Node* copy : copies) {
    if (copy->name().empty()) continue;
    std::string name = prefix + copy->name();
    while (!names.insert(name).second) name = wire::Concat({prefix, copy->name(), "_", ++counter_});
    copy->set_name(name);
  }
  return copies;
}

void Splicer::Finish(const ir::Graph& body, ir::Node& site, const ir::ValueMap& values) {
  ir::Graph& graph = site.graph();
  const std::vector<ir::Value*> results = body.outputs();
  std::unordered_set<const ir::Value*> renamed;
  for (size_t i = 0; i < site.outputs().size(); ++i) {
    ir::Value* output = site.output(i);
    if (output == nullptr) continue;
    const auto copied = values.find(results[i]);
    ir::Value* result = copied != values.end() ? copied->second : results[i];
    const bool is_copy = copied != values.end() && !results[i]->is_input();
    // An exposed output hands over its name anyway.
    if (is_copy && !output->is_exposed() && !result->is_exposed() &&
        renamed.insert(result).second) {
      const std::string name = output->name();
      output->set_name(graph.FreshName(name));
      result->set_name(name);
      if (output->info() != nullptr) result->mutable_info() = *output->info();
    }
    if (ir::Graph::ReplacementNeedsIdentity(*output, *result)) {
      result = graph.InsertNode(&site, "Identity", {result})->output();
    }
    graph.ReplaceAllUses(output, result);
  }
  graph.Remove(&site);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
