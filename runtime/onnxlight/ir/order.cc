#include <algorithm>

#include "onnxlight/ir/graph.h"
#include "onnxlight/ops/order.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

std::vector<Node*> Graph::TopologicalOrder() const {
  const std::vector<Node*> given(nodes().begin(), nodes().end());
  std::vector<int> numbers(node_storage_.size());
  for (size_t i = 0; i < given.size(); ++i) numbers[given[i]->id_] = static_cast<int>(i);
  // Visits the values that the node reads from other nodes of this graph.
  const auto for_each_read = [&](const Node& node, const auto& visit) {
    const auto visit_own = [&](const Value* value) {
      if (value != nullptr && value->graph_ == this && value->producer_ != nullptr) visit(*value);
    };
    std::ranges::for_each(node.inputs_, visit_own);
    if (!children_.empty()) std::ranges::for_each(node.captures(), visit_own);
  };
  const auto list_producers = [&](int number, std::vector<int>& list) {
    for_each_read(*given[number],
                  [&](const Value& value) { list.push_back(numbers[value.producer_->id_]); });
  };
  const ops::Ordering ordering = ops::OrderNodes(static_cast<int>(given.size()), list_producers);
  if (ordering.has_cycle()) {
    const Node& reader = *given[ordering.reader];
    for_each_read(reader, [&](const Value& value) {
      if (value.producer_ != given[ordering.producer]) return;
      wire::Fail(wire::kBadModel, {"the graph has a cycle: value ", utils::Quoted(value.name_),
                                   ", which ", reader.Describe(), " reads, depends on itself"});
    });
  }
  std::vector<Node*> order;
  order.reserve(given.size());
  for (const int number : ordering.nodes) order.push_back(given[number]);
  return order;
}

void Graph::SortTopologically() {
  for (Graph* graph : graphs()) {
    Node* position = graph->first_;
    for (Node* node : graph->TopologicalOrder()) {
      if (node == position) {
        position = position->next_;
      } else {
        graph->MoveNode(node, position);
      }
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
