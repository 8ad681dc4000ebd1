// Walks graphs and functions: names are defined once and before their use, and attributes and
// tensors are well formed.
#pragma once

#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/analysis/check/operators.h"
#include "onnxlight/analysis/check/storage.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

class StructureChecker {
 public:
  StructureChecker(const ModelProto& model, OperatorChecker& operators, Findings& findings)
      : model_(model),
        operators_(operators),
        findings_(findings),
        storage_(model.ir_version(), findings) {}

  void MainGraph();
  void Function(const FunctionProto& function);

 private:
  using Nodes = utils::RepeatedPtrField<NodeProto>;
  struct Scope;

  // An attribute of the function that is being checked.
  struct Parameter {
    const AttributeProto* fallback = nullptr;
    bool is_checked = false;
  };

  void Graph(const GraphProto& graph, const Scope* outer, const Place& place);
  void Initializers(const GraphProto& graph, Scope& scope, const Place& place);
  void Parameters(const FunctionProto& function, const Place& place);
  void Body(const Nodes& nodes, Scope& scope, const Place& graph_place);
  void Node(const NodeProto& node, Scope& scope, const Place& place);
  void Output(const std::string& name, const Scope& scope, const Place& place);
  void Attribute(const AttributeProto& attribute, const Scope& scope, const Place& place);
  void Reference(const AttributeProto& attribute, const Scope& scope, const Place& place);
  void Default(Parameter& parameter, const Scope& scope, const Place& place);
  void Define(std::unordered_set<std::string_view>& names, const std::string& name,
              const char* role, const Place& place);

  const ModelProto& model_;
  OperatorChecker& operators_;
  Findings& findings_;
  StorageChecker storage_;
  bool in_function_ = false;
  bool in_default_ = false;  // Of an attribute of that function.
  std::unordered_map<std::string_view, Parameter> parameters_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
