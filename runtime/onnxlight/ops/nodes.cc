#include "onnxlight/ops/nodes.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/order.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

std::string Describe(const NodeProto& node, int64_t opset) {
  std::string text = "node ";
  if (!node.name().empty()) {
    text += utils::Quoted(node.name()) + " ";
  } else if (node.output_size() != 0) {
    text += "for " + utils::Quoted(node.output(0)) + " ";
  }
  text += "(";
  if (!NormalDomain(node.domain()).empty()) text += utils::Printable(node.domain()) + ":";
  text += utils::Printable(node.op_type());
  if (opset > 0) text += wire::Concat({", opset ", opset});
  return text + ")";
}

void ForEachSubgraph(const NodeProto& node, utils::FunctionRef<void(const GraphProto&)> visit) {
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) visit(attribute.g());
    for (const GraphProto& graph : attribute.graphs()) visit(graph);
  }
}

void ForEachNode(const NodeList& nodes, utils::FunctionRef<void(const NodeProto&, int)> visit) {
  for (const NodeProto& node : nodes) {
    visit(node, 0);
    ForEachSubgraph(node, [&](const GraphProto& graph) {
      ForEachNode(graph.node(),
                  [&](const NodeProto& inner, int depth) { visit(inner, depth + 1); });
    });
  }
}

void ForEachFreeName(const GraphProto& graph, NameVisitor visit) {
  absl::flat_hash_set<std::string_view> defined;
  for (const ValueInfoProto& input : graph.input()) defined.insert(input.name());
  for (const TensorProto& tensor : graph.initializer()) defined.insert(tensor.name());
  for (const auto& sparse : graph.sparse_initializer()) defined.insert(sparse.values().name());
  for (const NodeProto& node : graph.node()) {
    defined.insert(node.output().begin(), node.output().end());
  }
  const auto visit_if_free = [&](const std::string& name) {
    if (!name.empty() && !defined.contains(name)) visit(name);
  };
  for (const NodeProto& node : graph.node()) ForEachRead(node, visit_if_free);
  for (const ValueInfoProto& output : graph.output()) visit_if_free(output.name());
}

void ForEachRead(const NodeProto& node, NameVisitor visit) {
  for (const std::string& name : node.input()) {
    if (!name.empty()) visit(name);
  }
  ForEachSubgraph(node, [&](const GraphProto& graph) { ForEachFreeName(graph, visit); });
}

std::vector<const NodeProto*> SortedNodes(const NodeList& nodes) {
  absl::flat_hash_map<std::string_view, int> producers;
  producers.reserve(nodes.size());
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& name : nodes.Get(index).output()) producers.emplace(name, index);
  }
  const Ordering ordering = OrderNodes(nodes.size(), [&](int index, std::vector<int>& list) {
    ForEachRead(nodes.Get(index), [&](const std::string& name) {
      const auto producer = producers.find(name);
      if (producer != producers.end()) list.push_back(producer->second);
    });
  });
  if (ordering.has_cycle()) {
    const NodeProto& reader = nodes.Get(ordering.reader);
    const auto& outputs = nodes.Get(ordering.producer).output();
    ForEachRead(reader, [&](const std::string& name) {
      if (std::ranges::find(outputs, name) == outputs.end()) return;
      wire::Fail(wire::kBadModel,
                 {Describe(reader), ": there is a cycle through ", utils::Quoted(name)});
    });
  }
  std::vector<const NodeProto*> sorted;
  sorted.reserve(nodes.size());
  for (const int index : ordering.nodes) sorted.push_back(&nodes.Get(index));
  return sorted;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
