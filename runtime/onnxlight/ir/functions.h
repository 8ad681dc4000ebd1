// The functions of a model in the editable graph, by the rules of onnxlight/ops/functions.h.
#pragma once

#include <vector>

#include "onnxlight/ir/model.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// The main graph, the bodies of functions, and their subgraphs, each before those inside it.
ONNX_LIGHT_IR_API std::vector<Graph*> AllGraphs(Model& model);

// Valid while the model keeps its functions.
class ONNX_LIGHT_IR_API FunctionTable {
 public:
  // Two different functions of one name are a BadModelError.
  explicit FunctionTable(const Model& model);

  // Null if the node calls none.
  Function* Callee(const Node& node) const;
  // Those that the nodes of a graph and its subgraphs call, once for each call.
  std::vector<Function*> Callees(const Graph& graph) const;
  // Recursion is a BadModelError, and passing a limit an UnsupportedError.
  ops::Expansion Expand(const Graph& graph, int64_t max_nodes = ops::kMostInlinedNodes) const;

  // What the node is, at its opset or else the model's. Null for what the table of operators lacks,
  // and for a call: a function may have taken the name of an operator.
  const ops::Operator* OperatorOf(const Node& node) const;
  // Whether ONNX defines what the node does, and its attributes are known.
  bool IsStandard(const Node& node) const;
  // Standard, without subgraphs, and giving the same results for the same inputs.
  bool IsDeterministic(const Node& node) const;

 private:
  const Graph& main_graph_;
  std::vector<Function*> functions_;
  ops::CallGraph calls_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
