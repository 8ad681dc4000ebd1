#include "onnxlight/ir/functions.h"

#include <algorithm>

#include "onnxlight/ir/encoder.h"

namespace ONNX_LIGHT_NAMESPACE::ir {
namespace {

void WalkNodes(const Graph& graph, int depth, utils::FunctionRef<void(const Node&, int)> visit) {
  for (const Node* node : graph.nodes()) {
    visit(*node, depth);
    for (const Graph* inner : node->subgraphs()) WalkNodes(*inner, depth + 1, visit);
  }
}

bool AreEqual(const Function& a, const Function& b) {
  const auto same_names = [](const std::vector<Value*>& left, const std::vector<Value*>& right) {
    return std::ranges::equal(left, right, {}, &Value::name, &Value::name);
  };
  const auto encode = [](const Node* node) { return encode_node_proto(*node); };
  return a.details() == b.details() && same_names(a.body().inputs(), b.body().inputs()) &&
         same_names(a.body().outputs(), b.body().outputs()) &&
         std::ranges::equal(a.body().nodes(), b.body().nodes(), {}, encode, encode);
}

}  // namespace

std::vector<Graph*> AllGraphs(Model& model) {
  std::vector<Graph*> graphs = model.graph().graphs();
  for (Function* function : model.functions()) {
    for (Graph* graph : function->body().graphs()) graphs.push_back(graph);
  }
  return graphs;
}

FunctionTable::FunctionTable(const Model& model)
    : main_graph_(model.graph()), functions_(model.functions()) {
  for (const Function* function : functions_) {
    calls_.Define(function->details(),
                  [&](int earlier) { return AreEqual(*functions_[earlier], *function); });
  }
}

Function* FunctionTable::Callee(const Node& node) const {
  const int number = calls_.Find(node);
  return number != ops::CallGraph::kNone ? functions_[number] : nullptr;
}

std::vector<Function*> FunctionTable::Callees(const Graph& graph) const {
  std::vector<Function*> callees;
  if (functions_.empty()) return callees;
  WalkNodes(graph, 0, [&](const Node& node, int /*depth*/) {
    if (Function* callee = Callee(node)) callees.push_back(callee);
  });
  return callees;
}

ops::Expansion FunctionTable::Expand(const Graph& graph, int64_t max_nodes) const {
  const auto walk = [&](int body, ops::CallGraph::Visit visit) {
    WalkNodes(body == ops::CallGraph::kNone ? graph : functions_[body]->body(), 0,
              [&](const Node& node, int depth) { visit(calls_.Find(node), depth); });
  };
  return calls_.Expand(walk, max_nodes);
}

const ops::Operator* FunctionTable::OperatorOf(const Node& node) const {
  if (Callee(node) != nullptr) return nullptr;
  int64_t opset = node.opset();
  if (opset == 0) opset = main_graph_.opset(node.domain());
  // Imports came with IR version 3, and onnxruntime does without those of the other domains.
  return ops::FindOperator(node.domain(), node.op_type(), std::max<int64_t>(opset, 1));
}

bool FunctionTable::IsStandard(const Node& node) const {
  const ops::Operator* op = OperatorOf(node);
  return op != nullptr && op->Is(ops::kStandard) &&
         std::ranges::none_of(node.attributes(), &Attribute::is_reference);
}

bool FunctionTable::IsDeterministic(const Node& node) const {
  return IsStandard(node) && !OperatorOf(node)->Is(ops::kRandom) && node.subgraphs().empty();
}

}  // namespace ONNX_LIGHT_NAMESPACE::ir
