// What every pass has to respect. Internal.
#pragma once

#include <unordered_set>

#include "onnxlight/ir/functions.h"
#include "onnxlight/ir/pattern.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// Valid while the model keeps its functions.
class EditRules {
 public:
  explicit EditRules(ir::Model& model);
  EditRules(const EditRules&) = delete;
  EditRules& operator=(const EditRules&) = delete;

  const ir::FunctionTable& functions() const { return functions_; }
  // Lets patterns match standard nodes only: a function may have taken an operator's name.
  const ir::pattern::MatchOptions& standard_nodes() const { return standard_nodes_; }

  // Whether something that we cannot look into knows the value by its name: the blob of an
  // EPContext, or an operator with a subgraph that is not ONNX's control flow.
  bool IsKnownByName(const ir::Value* value) const { return known_by_name_.contains(value); }
  // Whether ReplaceAllUses would do without a new node, and keep such names.
  bool CanReplace(const ir::Value& from, const ir::Value& to) const;

 private:
  ir::FunctionTable functions_;
  ir::pattern::MatchOptions standard_nodes_;
  std::unordered_set<const ir::Value*> known_by_name_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::passes
