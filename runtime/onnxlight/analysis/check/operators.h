// Finds the operator or function that a node names, under the opsets that are imported.
#pragma once

#include <map>
#include <set>
#include <string_view>

#include "onnxlight/analysis/check/findings.h"
#include "onnxlight/ops/functions.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// Whether ONNX's checker looks at such a node at all.
bool IsSeenByOnnx(const ops::Operator& op);

// Whether the table knows the domain, and ends before that version of it.
bool IsNewerThanOurs(std::string_view domain, int64_t opset);

class OperatorChecker {
 public:
  OperatorChecker(const ModelProto& model, const ops::CallGraph& calls, Findings& findings)
      : model_(model), calls_(calls), findings_(findings) {}

  // These check the imports, which then hold for the nodes that follow. The model comes first.
  void EnterModel();
  void EnterFunction(const FunctionProto& function, const Place& place);

  void Node(const NodeProto& node, bool in_subgraph, const Place& place);

 private:
  using Opsets = std::map<std::string_view, int64_t>;  // By normal domain.

  void Import(const ops::OpsetImports& imports, const Place& place);
  int64_t OpsetOf(const NodeProto& node, bool is_call, const Place& place);
  void Call(const NodeProto& node, const FunctionProto& function, const Place& place);
  void Unknown(const NodeProto& node, int64_t opset, const Place& place);
  std::string Hint(const NodeProto& node) const;
  void CompareWithModel(const NodeProto& node, int64_t opset, const Place& place);

  const ModelProto& model_;
  const ops::CallGraph& calls_;
  Findings& findings_;
  Opsets opsets_;
  // The model's, and for a domain that it lacks that of the first function to import it.
  Opsets model_opsets_;
  bool in_function_ = false;
  std::set<std::string_view> unknown_domains_;  // Each is mentioned once.
};

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
