#include "onnxlight/passes/ep_context.h"

#include <algorithm>
#include <unordered_set>

#include "onnxlight/model/location.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::passes {
namespace {

using utils::Quoted;
using NodeSet = std::unordered_set<const ir::Node*>;

std::vector<ir::Value*> ReadBy(const ir::Node& node) {
  std::vector<ir::Value*> values = node.inputs();
  for (ir::Value* captured : node.captures()) values.push_back(captured);
  std::erase(values, nullptr);
  return values;
}

NodeSet Checked(const std::vector<ir::Node*>& nodes) {
  if (nodes.empty()) wire::Fail({"an EPContext node must stand for at least one node"});
  for (const ir::Node* node : nodes) {
    if (node == nullptr) wire::Fail({"one of the nodes is null"});
    if (node->is_removed()) wire::Fail({node->Describe(), " has been removed"});
    if (&node->graph() != &nodes[0]->graph()) {
      wire::Fail({node->Describe(), " and ", nodes[0]->Describe(), " are in different graphs"});
    }
  }
  return {nodes.begin(), nodes.end()};
}

// onnxruntime's schema allows tensors of numbers and bools, of 8 bits or more.
void CheckType(const ir::Value& value) {
  const TypeProto* type = value.type();
  const int32_t element = value.data_type();
  const bool is_other =
      type != nullptr && type->value_case() != TypeProto::VALUE_NOT_SET && !type->has_tensor_type();
  if (is_other || element == TensorProto::STRING || element == TensorProto::COMPLEX64 ||
      element == TensorProto::COMPLEX128 || element > TensorProto::BFLOAT16) {
    wire::Fail({"an EPContext node cannot take or give ", Quoted(value.name()), ", which is ",
                is_other ? "not a tensor" : "of type " + tensors::NameOf(element)});
  }
}

std::vector<ir::Attribute> AttributesOf(const EpContext& context) {
  if (!context.main_context && (!context.blob.empty() || !context.file.empty())) {
    wire::Fail({"an EPContext node that is not a main context has no blob or file"});
  }
  if (context.main_context && context.blob.empty()) wire::Fail({"the EPContext blob is empty"});
  std::vector<ir::Attribute> attributes = {{"main_context", context.main_context},
                                           {"embed_mode", context.file.empty()}};
  if (!context.file.empty()) {
    attributes.emplace_back("ep_cache_context", external::NormalLocation(context.file));
  } else if (context.main_context) {
    attributes.emplace_back("ep_cache_context", context.blob.view());
  }
  const auto add = [&](const char* name, const std::string& text) {
    if (!text.empty()) attributes.emplace_back(name, text);
  };
  add("source", context.source);
  add("partition_name", context.partition_name);
  add("ep_sdk_version", context.ep_sdk_version);
  add("hardware_architecture", context.hardware_architecture);
  add("onnx_model_filename", context.onnx_model_filename);
  add("notes", context.notes);
  if (context.max_size != 0) attributes.emplace_back("max_size", context.max_size);
  return attributes;
}

}  // namespace

Boundary BoundaryOf(const std::vector<ir::Node*>& nodes, bool holds_constants) {
  const NodeSet inside = Checked(nodes);
  const std::vector<ir::Node*> order = nodes[0]->graph().TopologicalOrder();
  Boundary boundary;
  NodeSet downstream;
  std::unordered_set<const ir::Value*> crossing;
  for (const ir::Node* node : order) {
    for (ir::Value* value : ReadBy(*node)) {
      const bool from_inside = inside.contains(value->producer());
      const bool from_downstream = downstream.contains(value->producer());
      if (!inside.contains(node)) {
        if (from_inside || from_downstream) downstream.insert(node);
        if (from_inside) crossing.insert(value);
      } else if (from_downstream) {
        wire::Fail({"one node in place of these would make a cycle: ", node->Describe(), " reads ",
                    Quoted(value->name()), ", which is computed from them by a node outside"});
      } else if (!from_inside && !(holds_constants && value->constant() != nullptr) &&
                 crossing.insert(value).second) {
        boundary.inputs.push_back(value);
      }
    }
  }
  for (const ir::Node* node : order) {
    if (!inside.contains(node)) continue;
    for (ir::Value* value : node->outputs()) {
      if (value != nullptr && (value->is_exposed() || crossing.contains(value))) {
        boundary.outputs.push_back(value);
      }
    }
  }
  return boundary;
}

ir::Node* ReplaceWithEpContext(ir::Model& model, const std::vector<ir::Node*>& nodes,
                               const EpContext& context) {
  const Boundary boundary = BoundaryOf(nodes, context.holds_constants);
  ir::Graph& graph = nodes[0]->graph();
  if (std::ranges::count(model.graph().graphs(), &graph) == 0) {
    wire::Fail({nodes[0]->Describe(), " is not in the model's graph or its subgraphs"});
  }
  if (boundary.outputs.empty()) wire::Fail({"nothing reads the results of these nodes"});
  for (const ir::Value* value : boundary.inputs) CheckType(*value);
  for (const ir::Value* value : boundary.outputs) CheckType(*value);
  ir::Node* replacement = graph.InsertNode(nodes[0], {"EPContext", "com.microsoft"},
                                           boundary.inputs, AttributesOf(context), 0);
  if (graph.opset("com.microsoft") == 0) model.SetOpset("com.microsoft", 1);
  for (size_t i = 0; i < boundary.outputs.size(); ++i)
    replacement->SetOutput(i, boundary.outputs[i]);

  const NodeSet inside(nodes.begin(), nodes.end());
  const std::vector<ir::Node*> order = graph.TopologicalOrder();
  std::vector<ir::Value*> read;
  for (auto node = order.rbegin(); node != order.rend(); ++node) {
    if (!inside.contains(*node)) continue;
    for (ir::Value* value : ReadBy(**node)) read.push_back(value);
    graph.Remove(*node);
  }
  for (ir::Value* value : read) graph.RemoveIfUnused(value);
  // Some providers look up a partition by the name of its node. Names in a graph must differ.
  const auto has_name = [&](const ir::Node* node) {
    return node->name() == context.partition_name;
  };
  if (!context.partition_name.empty() && std::ranges::none_of(graph.nodes(), has_name)) {
    replacement->set_name(context.partition_name);
  }
  graph.SortTopologically();
  return replacement;
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
