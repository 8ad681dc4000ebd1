#include "onnxlight/ir/graph.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Depth first, with a stack of its own, since a chain can be millions of nodes long.
std::vector<Node*> Graph::TopologicalOrder() const {
  enum State : uint8_t { kUnseen, kOpen, kPlaced };
  struct Visit {
    Node* node;
    std::vector<Value*> captures;
    size_t done = 0;
  };
  std::vector<State> states(node_storage_.size(), kUnseen);
  std::vector<Node*> order;
  order.reserve(node_count_);
  std::vector<Visit> stack;
  const auto open = [&](Node* node) {
    states[node->id_] = kOpen;
    stack.push_back({node, children_.empty() ? std::vector<Value*>() : node->captures()});
  };
  for (Node* start : nodes()) {
    if (states[start->id_] == kUnseen) open(start);
    while (!stack.empty()) {
      Visit& visit = stack.back();
      const std::vector<Value*>& inputs = visit.node->inputs_;
      const size_t index = visit.done++;
      if (index == inputs.size() + visit.captures.size()) {
        states[visit.node->id_] = kPlaced;
        order.push_back(visit.node);
        stack.pop_back();
        continue;
      }
      const Value* value =
          index < inputs.size() ? inputs[index] : visit.captures[index - inputs.size()];
      if (value == nullptr || value->graph_ != this || value->producer_ == nullptr) continue;
      const State state = states[value->producer_->id_];
      if (state == kOpen) {
        wire::Fail({"the graph has a cycle: value ", utils::Quoted(value->name_), ", which ",
                    visit.node->Describe(), " reads, depends on itself"});
      }
      if (state == kUnseen) open(value->producer_);
    }
  }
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
