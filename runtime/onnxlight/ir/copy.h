#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// From an original to what stands for it. Null makes a skipped input.
using ValueMap = std::unordered_map<const Value*, Value*>;

// Copies nodes, with their subgraphs, into a graph of any model: before `position`, or at the end.
// An input that `values` lacks stays as it is, and must be visible there. The new outputs get fresh
// names that start with `prefix`, and are entered in `values`. Tensors share their raw_data.
// A node that would mean something else at the target's opset is an UnsupportedError, and then
// nothing is copied.
ONNX_LIGHT_IR_API std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target,
                                               Node* position, ValueMap& values,
                                               std::string_view prefix = {});

enum class OtherOpset : uint8_t {
  kRefuseChanges,
  kCopyAsWritten,  // For a caller that converts the copies itself.
};

ONNX_LIGHT_IR_API std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target,
                                               Node* position, ValueMap& values,
                                               std::string_view prefix, OtherOpset other_opset);
// Likewise for an input or initializer. It is one in `target` too.
ONNX_LIGHT_IR_API Value* CopyValue(const Value& value, Graph& target, ValueMap& values);
// Fills a graph that is empty.
ONNX_LIGHT_IR_API void CopyGraph(const Graph& source, Graph& target, ValueMap& values);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
