#include "onnxlight/core/plan/node_order.h"

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "onnxlight/core/plan/plan.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

void ForEachSubgraph(const NodeProto& node, utils::FunctionRef<void(const GraphProto&)> visit) {
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) visit(attribute.g());
    for (const GraphProto& graph : attribute.graphs()) visit(graph);
  }
}

void ForEachFreeName(const GraphProto& graph, utils::FunctionRef<void(const std::string&)> visit) {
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

void ForEachRead(const NodeProto& node, utils::FunctionRef<void(const std::string&)> visit) {
  for (const std::string& name : node.input()) {
    if (!name.empty()) visit(name);
  }
  ForEachSubgraph(node, [&](const GraphProto& graph) { ForEachFreeName(graph, visit); });
}

NodeList SortedNodes(const utils::RepeatedPtrField<NodeProto>& nodes) {
  absl::flat_hash_map<std::string_view, int> producers;
  producers.reserve(nodes.size());
  for (int index = 0; index < nodes.size(); ++index) {
    for (const std::string& name : nodes.Get(index).output()) producers.emplace(name, index);
  }
  // Depth first, with a stack of our own, since a chain may be longer than the thread's is deep.
  enum Mark : uint8_t { kUnseen, kWaiting, kPlaced };
  std::vector<Mark> marks(nodes.size(), kUnseen);
  std::vector<int> stack;
  NodeList sorted;
  sorted.reserve(nodes.size());
  for (int root = 0; root < nodes.size(); ++root) {
    for (stack.push_back(root); !stack.empty();) {
      const int index = stack.back();
      const NodeProto& node = nodes.Get(index);
      if (marks[index] != kUnseen) {
        if (marks[index] == kWaiting) sorted.push_back(&node);
        marks[index] = kPlaced;
        stack.pop_back();
        continue;
      }
      marks[index] = kWaiting;
      ForEachRead(node, [&](const std::string& name) {
        const auto producer = producers.find(name);
        if (producer == producers.end() || marks[producer->second] == kPlaced) return;
        if (marks[producer->second] == kWaiting) {
          wire::Fail({DescribeNode(node), ": there is a cycle through ", utils::Quoted(name)});
        }
        stack.push_back(producer->second);
      });
    }
  }
  return sorted;
}

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
