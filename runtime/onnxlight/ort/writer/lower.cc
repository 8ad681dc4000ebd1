#include "onnxlight/ort/writer/lower.h"

#include <algorithm>
#include <unordered_set>

#include "onnxlight/ort/writer/expansions.h"
#include "onnxlight/ort/writer/kernels.h"
#include "onnxlight/ort/writer/opsets.h"
#include "onnxlight/ort/writer/types.h"
#include "onnxlight/ort/writer/widen.h"
#include "onnxlight/passes/passes.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

// Before IR version 4, each initializer is listed as an input, and yet is constant.
void FreezeListedInitializers(ir::Model& model) {
  if (model.metadata().ir_version >= 4) return;
  model.metadata().ir_version = 4;
  for (ir::Graph* graph : model.graph().graphs()) graph->FreezeInputs(graph->initializers());
}

// LiftConstants leaves these, and the format has no attribute that is a sparse tensor.
void LiftSparseConstants(ir::Graph& graph) {
  for (ir::Node* node : graph.nodes()) {
    const ir::Attribute* value = node->Is("Constant") ? node->attribute("sparse_value") : nullptr;
    if (value == nullptr || node->attributes().size() != 1 || node->output() == nullptr) continue;
    graph.MakeSparseInitializer(node->output(), value->proto().sparse_tensor());
    graph.Remove(node);
  }
}

// onnxruntime lets no subgraph return an outer value as it is.
void ReturnOwnValues(ir::Graph& graph) {
  std::vector<ir::Value*> outputs = graph.outputs();
  const auto is_outer = [&](const ir::Value* value) { return &value->graph() != &graph; };
  if (std::ranges::none_of(outputs, is_outer)) return;
  for (ir::Value*& output : outputs) {
    if (is_outer(output)) output = graph.Apply("Identity", {output});
  }
  graph.SetOutputs(outputs);
}

// Returns whether it expanded any.
bool ExpandNodes(ir::Model& model, const analysis::Shapes& shapes) {
  std::vector<ir::Node*> nodes = AllNodes(model);
  std::erase_if(nodes, [](const ir::Node* node) { return SupportOf(*node) != Support::kExpand; });
  const auto has_subgraphs = [](const ir::Node* node) { return !node->subgraphs().empty(); };
  // These copy their subgraphs, so they go first and alone, from the inside out.
  if (std::ranges::any_of(nodes, has_subgraphs)) std::erase_if(nodes, std::not_fn(has_subgraphs));
  std::ranges::reverse(nodes);
  for (ir::Node* node : nodes) {
    AddDefaults(*node, OperatorOf(*node));
    Expand(*node, shapes);
  }
  return !nodes.empty();
}

// onnxruntime refuses two nodes of one name.
void NameNodesApart(ir::Graph& graph) {
  std::unordered_set<std::string> taken;
  std::vector<ir::Node*> repeats;
  for (ir::Node* node : graph.nodes()) {
    if (!node->name().empty() && !taken.insert(node->name()).second) repeats.push_back(node);
  }
  size_t count = 0;
  for (ir::Node* node : repeats) {
    std::string name = node->name();
    while (!taken.insert(name).second) name = wire::Concat({node->name(), "_", ++count});
    node->set_name(name);
  }
}

// The file knows values by name, so none may hide an outer one. But onnxruntime's own operators
// find the inputs and outputs of their subgraphs by name, and these stay where that does no harm.
void NameValuesApart(ir::Graph& subgraph) {
  const ir::Node& owner = *subgraph.owner();
  const bool binds_by_position = OperatorOf(owner).Is(ops::kControlFlow);
  std::vector<ir::Value*> captures;
  if (!binds_by_position) captures = owner.captures();
  for (ir::Value* value : ValuesOf(subgraph)) {
    // The outputs of its own node are not there yet.
    const ir::Value* hidden = subgraph.parent()->FindValue(value->name());
    if (hidden == nullptr || hidden->producer() == &owner) continue;
    const bool is_bound_by_name = !binds_by_position && (value->is_input() || value->is_output());
    if (!is_bound_by_name || std::ranges::count(captures, value->name(), &ir::Value::name) != 0) {
      value->set_name(subgraph.FreshName(value->name()));
    }
  }
}

}  // namespace

ir::Model Lower(ModelProto proto) {
  if (proto.training_info_size() != 0) {
    wire::Fail(wire::kUnsupported, {"the .ort format cannot hold training_info"});
  }
  ir::Model model = ir::decode_model(std::move(proto));
  FreezeListedInitializers(model);
  ShareOneOpset(model, passes::InlineAllFunctions(model));
  SettleImports(model);
  passes::LiftConstants(model);
  for (ir::Graph* graph : model.graph().graphs()) {
    LiftSparseConstants(*graph);
    ReturnOwnValues(*graph);
  }

  analysis::Shapes shapes = DeclareTypes(model);
  LimitOpsets(model, shapes);
  while (ExpandNodes(model, shapes)) shapes = DeclareTypes(model);

  for (ir::Graph* graph : model.graph().graphs()) WidenNodes(*graph);
  for (ir::Graph* graph : model.graph().graphs()) {
    for (ir::Node* node : graph->nodes()) AddDefaults(*node, OperatorOf(*node));
    NameNodesApart(*graph);
    if (graph->owner() != nullptr) NameValuesApart(*graph);
  }
  return model;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
