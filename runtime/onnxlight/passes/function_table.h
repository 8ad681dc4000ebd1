// What passes need to know about the operators of a model. Internal.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// The main graph, the bodies of functions, and their subgraphs, each before those inside it.
std::vector<ir::Graph*> AllGraphs(ir::Model& model);

// Valid while the model keeps its functions.
class FunctionTable {
 public:
  explicit FunctionTable(const ir::Model& model);

  // Null if the node calls none.
  ir::Function* Callee(const ir::Node& node) const;
  // Those that the nodes of a graph and its subgraphs call, once for each call.
  std::vector<ir::Function*> Callees(ir::Graph& graph) const;
  // Whether ONNX defines what the node does, and its attributes are known. A function of the model
  // may have taken the name of a standard operator.
  bool IsStandard(const ir::Node& node) const;
  // Standard, without subgraphs, and giving the same results for the same inputs.
  bool IsDeterministic(const ir::Node& node) const;

 private:
  // By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, ir::Function*> table_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::passes
