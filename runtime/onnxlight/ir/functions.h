// Finds the functions that the nodes of an editable model call, by the rules of ops/functions.h.
#pragma once

#include <vector>

#include "onnxlight/ir/model.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Returns the main graph, the bodies of functions, and their subgraphs, each before those inside
// it.
ONNX_LIGHT_IR_API std::vector<Graph*> AllGraphs(Model& model);

// Tells calls of a model's functions from uses of operators. It points into the model, so make a
// new one after a function has been added, renamed or removed.
class ONNX_LIGHT_IR_API FunctionTable {
 public:
  // Throws a BadModelError if two different functions have the same domain, name and overload.
  explicit FunctionTable(const Model& model);

  // Returns the function that the node calls, or null.
  Function* Callee(const Node& node) const;
  // Returns the functions that the nodes of a graph and its subgraphs call, once for each call.
  std::vector<Function*> Callees(const Graph& graph) const;
  // Works out what inlining all calls of the graph would give, and changes nothing. Throws a
  // BadModelError for recursion, and an UnsupportedError past `max_nodes` or the limit of nesting.
  ops::Expansion Expand(const Graph& graph, int64_t max_nodes = ops::kMostInlinedNodes) const;

  // Returns the node's entry in the table of operators, at the opset of its graph or else of the
  // model. Returns null if the table has none, and for a call, since a function may have taken the
  // name of an operator.
  const ops::Operator* OperatorOf(const Node& node) const;
  // Whether ONNX defines the node's operator, and none of its attributes depends on a caller.
  bool IsStandard(const Node& node) const;
  // Whether the node is standard, has no subgraphs, and gives the same results for the same inputs.
  bool IsDeterministic(const Node& node) const;

 private:
  const Graph& main_graph_;
  std::vector<Function*> functions_;
  ops::CallGraph calls_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ir
