#include "onnxlight/ort/graph_order.h"

#include <algorithm>
#include <queue>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

void AddOuterNames(const GraphProto& graph, std::vector<std::string_view>& outer) {
  const std::vector<std::string_view> names = DefinedNames(graph);
  const std::unordered_set<std::string_view> own(names.begin(), names.end());
  const auto use = [&](std::string_view name) {
    if (!name.empty() && !own.contains(name)) outer.push_back(name);
  };
  for (const NodeProto& node : graph.node()) {
    for (const std::string& name : node.input()) use(name);
    for (const std::string_view name : ImplicitInputs(node)) use(name);
  }
  for (const ValueInfoProto& output : graph.output()) use(output.name());
}

}  // namespace

std::string Describe(const NodeProto& node) {
  const bool by_output = node.name().empty() && node.output_size() > 0;
  return wire::Concat({by_output ? "the node of " : "node ",
                       utils::Quoted(by_output ? node.output(0) : node.name()), " (",
                       utils::Printable(node.domain()), node.domain().empty() ? "" : ".",
                       utils::Printable(node.op_type()), ")"});
}

std::vector<std::string_view> DefinedNames(const GraphProto& graph) {
  std::vector<std::string_view> names;
  for (const ValueInfoProto& input : graph.input()) names.emplace_back(input.name());
  for (const TensorProto& tensor : graph.initializer()) names.emplace_back(tensor.name());
  for (const SparseTensorProto& tensor : graph.sparse_initializer()) {
    names.emplace_back(tensor.values().name());
  }
  for (const NodeProto& node : graph.node()) {
    names.insert(names.end(), node.output().begin(), node.output().end());
  }
  return names;
}

std::vector<std::string_view> ImplicitInputs(const NodeProto& node) {
  std::vector<std::string_view> names;
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.has_g()) AddOuterNames(attribute.g(), names);
  }
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

const NodeProto* SortNodes(GraphProto& graph) {
  const int count = graph.node_size();
  std::unordered_map<std::string_view, int> producers;
  for (int i = 0; i < count; ++i) {
    for (const std::string& name : graph.node(i).output()) {
      if (!name.empty()) producers.emplace(name, i);
    }
  }
  std::vector<std::vector<int>> readers(count);
  std::vector<int> waits(count);
  std::priority_queue<int, std::vector<int>, std::greater<>> ready;
  for (int i = 0; i < count; ++i) {
    std::vector<std::string_view> names = ImplicitInputs(graph.node(i));
    names.insert(names.end(), graph.node(i).input().begin(), graph.node(i).input().end());
    for (const std::string_view name : names) {
      const auto producer = producers.find(name);
      if (producer == producers.end()) continue;
      readers[producer->second].push_back(i);
      ++waits[i];
    }
    if (waits[i] == 0) ready.push(i);
  }
  std::vector<int> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const int reader : readers[order.back()]) {
      if (--waits[reader] == 0) ready.push(reader);
    }
  }
  for (int i = 0; i < count; ++i) {
    if (waits[i] != 0) return &graph.node(i);
  }
  if (std::is_sorted(order.begin(), order.end())) return nullptr;
  utils::RepeatedPtrField<NodeProto> sorted;
  for (const int index : order) sorted.Add(std::move(*graph.mutable_node(index)));
  graph.mutable_node()->Swap(&sorted);
  return nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
