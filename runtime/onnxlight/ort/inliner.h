// Replaces calls of a model's own functions, which an .ort file cannot hold, by their bodies.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "onnxlight/ort/node_list.h"
#include "onnxlight/ort/operators.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

class Inliner {
 public:
  // Adds the domains that only functions import to `opsets`. All three must outlive it.
  Inliner(const ModelProto& model, Opsets& opsets, FreshNames& names);

  // Null unless the node calls a function of the model.
  const FunctionProto* Find(const NodeProto& node) const;
  // The body for one call, with names of its own. It may hold further calls.
  std::vector<NodeProto> Instantiate(const NodeProto& call, const FunctionProto& function);

 private:
  struct Call;
  using Renames = std::map<std::string, std::string, std::less<>>;

  void Bind(NodeProto& node, const Call& call, const Renames& renames);
  void Bind(GraphProto& graph, const Call& call, Renames renames);
  // Counts what is copied, since calls within calls can double it at each level.
  void Charge(const Message& copied);

  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const FunctionProto*>
      functions_;
  const Opsets& opsets_;
  FreshNames& names_;
  uint64_t cost_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::ort
