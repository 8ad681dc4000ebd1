#include "onnxlight/core/plan/functions.h"

#include <algorithm>

#include "onnxlight/core/plan/context_state.h"
#include "onnxlight/core/plan/node_order.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {
namespace {

std::string NameOf(const FunctionProto& function) {
  return "function " + utils::Quoted(KernelKey(function.domain(), function.name()));
}

const AttributeProto* FindAttribute(const utils::RepeatedPtrField<AttributeProto>& attributes,
                                    const std::string& name) {
  for (const AttributeProto& attribute : attributes) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

}  // namespace

void FunctionTable::Add(const ModelProto& model) {
  for (const FunctionProto& function : model.functions()) {
    const FunctionProto*& entry =
        functions_[{DomainName(function.domain()), function.name(), function.overload()}];
    if (entry != nullptr && *entry != function) wire::Fail({NameOf(function), " is defined twice"});
    entry = &function;
  }
}

const FunctionProto* FunctionTable::Find(const NodeProto& node) const {
  if (functions_.empty()) return nullptr;
  const auto found = functions_.find({DomainName(node.domain()), node.op_type(), node.overload()});
  return found != functions_.end() ? found->second : nullptr;
}

int64_t FunctionTable::InlinedSize(const FunctionProto& function, int depth) {
  const auto [entry, is_new] = sizes_.try_emplace(&function, -1);
  if (is_new) {
    if (depth > kDeepestNesting) {
      wire::Fail({NameOf(function), " is nested more than ", kDeepestNesting, " deep"});
    }
    entry->second = CountNodes(function.node(), depth + 1);
  }
  if (entry->second < 0) wire::Fail({NameOf(function), " is recursive"});
  return entry->second;
}

int64_t FunctionTable::CountNodes(const utils::RepeatedPtrField<NodeProto>& nodes, int depth) {
  int64_t count = nodes.size();
  for (const NodeProto& node : nodes) {
    if (const FunctionProto* function = Find(node)) count += InlinedSize(*function, depth);
    ForEachSubgraph(node,
                    [&](const GraphProto& graph) { count += CountNodes(graph.node(), depth + 1); });
  }
  return std::min(count, kMostInlinedNodes + 1);
}

bool HasAttributeReferences(const NodeProto& node) {
  bool found = std::ranges::any_of(node.attribute(), [](const AttributeProto& attribute) {
    return !attribute.ref_attr_name().empty();
  });
  ForEachSubgraph(node, [&](const GraphProto& graph) {
    found = found || std::ranges::any_of(graph.node(), HasAttributeReferences);
  });
  return found;
}

void BindAttributes(NodeProto& node, const NodeProto& call, const FunctionProto& function) {
  const auto bind_graph = [&](GraphProto& graph) {
    for (NodeProto& inner : *graph.mutable_node()) BindAttributes(inner, call, function);
  };
  for (int index = node.attribute_size(); index-- > 0;) {
    AttributeProto& attribute = *node.mutable_attribute(index);
    if (attribute.ref_attr_name().empty()) {
      if (attribute.has_g()) bind_graph(*attribute.mutable_g());
      for (GraphProto& graph : *attribute.mutable_graphs()) bind_graph(graph);
      continue;
    }
    const AttributeProto* given = FindAttribute(call.attribute(), attribute.ref_attr_name());
    if (given == nullptr)
      given = FindAttribute(function.attribute_proto(), attribute.ref_attr_name());
    if (given == nullptr) {
      node.mutable_attribute()->DeleteSubrange(index, 1);
      continue;
    }
    const std::string name = attribute.name();
    attribute = *given;
    attribute.set_name(name);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
