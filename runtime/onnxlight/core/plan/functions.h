// The functions of a model.
#pragma once

#include <cstdint>
#include <map>
#include <string_view>
#include <tuple>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Of calls and subgraphs together.
inline constexpr int kDeepestNesting = 200;
inline constexpr int64_t kMostInlinedNodes = int64_t{1} << 21;

class FunctionTable {
 public:
  // Throws for two functions of one name. The model outlives the table.
  void Add(const ModelProto& model);
  // What the node calls, or null.
  const FunctionProto* Find(const NodeProto& node) const;
  // How many nodes a call stands for, up to just over kMostInlinedNodes. Throws for recursion.
  int64_t InlinedSize(const FunctionProto& function, int depth = 0);

 private:
  int64_t CountNodes(const utils::RepeatedPtrField<NodeProto>& nodes, int depth);

  // By domain, name and overload.
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, const FunctionProto*>
      functions_;
  std::map<const FunctionProto*, int64_t> sizes_;  // -1 while one is being counted.
};

// Whether the node or one in its subgraphs has an attribute that refers to a function's.
bool HasAttributeReferences(const NodeProto& node);
// Gives such attributes the value from the call, or else the default, or else removes them.
void BindAttributes(NodeProto& node, const NodeProto& call, const FunctionProto& function);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
