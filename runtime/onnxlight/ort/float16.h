// onnxruntime's CPU kernels seldom take float16. Such nodes compute in float, between casts.
#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "onnxlight/ort/node_list.h"
#include "onnxlight/ort/operators.h"
#include "onnxlight/ort/scope.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Adds the nodes of one graph.
class Float16Widener {
 public:
  Float16Widener(GraphProto& graph, Scope& scope, FreshNames& names)
      : graph_(graph), scope_(scope), names_(names) {}

  // The outputs of the node are already defined.
  void Add(NodeProto node, const Operator& op);
  // Removes the casts back to float16 that nothing reads.
  void Finish();

 private:
  bool IsFloat16(const std::string& name) const;
  bool LacksKernel(const NodeProto& node, const Operator& op) const;
  std::string DefineTwin(const std::string& name);
  void AddCast(const std::string& from, const std::string& to, int32_t data_type);

  GraphProto& graph_;
  Scope& scope_;
  FreshNames& names_;
  // The float form of float16 values, so that a chain of such nodes rounds only at its end.
  std::unordered_map<std::string, std::string> twins_;
  std::unordered_set<std::string> narrowed_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
