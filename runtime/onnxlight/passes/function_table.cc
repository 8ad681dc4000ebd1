#include "onnxlight/passes/function_table.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::passes {

std::vector<ir::Graph*> AllGraphs(ir::Model& model) {
  std::vector<ir::Graph*> graphs = model.graph().graphs();
  for (ir::Function* function : model.functions()) {
    for (ir::Graph* graph : function->body().graphs()) graphs.push_back(graph);
  }
  return graphs;
}

FunctionTable::FunctionTable(const ir::Model& model) {
  for (ir::Function* function : model.functions()) {
    table_[{ir::NormalDomain(function->domain()), function->name(),
            function->details().overload()}] = function;
  }
}

ir::Function* FunctionTable::Callee(const ir::Node& node) const {
  const auto found =
      table_.find({ir::NormalDomain(node.domain()), node.op_type(), node.overload()});
  return found != table_.end() ? found->second : nullptr;
}

std::vector<ir::Function*> FunctionTable::Callees(ir::Graph& graph) const {
  std::vector<ir::Function*> callees;
  if (table_.empty()) return callees;
  for (const ir::Graph* inner : graph.graphs()) {
    for (const ir::Node* node : inner->nodes()) {
      if (ir::Function* callee = Callee(*node)) callees.push_back(callee);
    }
  }
  return callees;
}

bool FunctionTable::IsStandard(const ir::Node& node) const {
  const std::string_view domain = ir::NormalDomain(node.domain());
  return (domain.empty() || domain == "ai.onnx.ml") && Callee(node) == nullptr &&
         std::ranges::none_of(node.attributes(), &ir::Attribute::is_reference);
}

bool FunctionTable::IsDeterministic(const ir::Node& node) const {
  const std::string& op = node.op_type();
  const bool is_random =
      op.starts_with("Random") || op == "Bernoulli" || op == "Multinomial" || op == "Dropout";
  return !is_random && IsStandard(node) && node.subgraphs().empty();
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes
