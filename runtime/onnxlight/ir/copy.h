// Copies nodes, values and graphs, within a model or from one to another. Copied tensors share
// their raw_data with the originals.
#pragma once

#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Maps an original value to the one that takes its place in the copy. Mapping it to null makes the
// copied nodes skip that input.
using ValueMap = std::unordered_map<const Value*, Value*>;

// Copies nodes with their subgraphs into `target`, before `position` or, if that is null, at the
// end. Returns the copies in the order of `nodes`. An input that `values` lacks stays the same
// value, which `target` must be able to see. The new outputs get unused names that start with
// `prefix`, and are entered in `values`. Throws an UnsupportedError if a node would mean something
// else at the opset of `target`. After any error, `target` has none of the copies.
ONNX_LIGHT_IR_API std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target,
                                               Node* position, ValueMap& values,
                                               std::string_view prefix = {});

// What CopyNodes does with a node that would mean something else at the opset of the target.
enum class OtherOpset : uint8_t {
  kRefuseChanges,
  kCopyAsWritten,  // For a caller that converts the copies itself.
};

// As above, but with kCopyAsWritten the opsets are not compared.
ONNX_LIGHT_IR_API std::vector<Node*> CopyNodes(const std::vector<Node*>& nodes, Graph& target,
                                               Node* position, ValueMap& values,
                                               std::string_view prefix, OtherOpset other_opset);
// Adds a copy of an input or an initializer to `target`, and enters it in `values`. The copy gets
// another name if its own is taken. Throws for the output of a node, and for a removed value.
ONNX_LIGHT_IR_API Value* CopyValue(const Value& value, Graph& target, ValueMap& values);
// Copies all of `source` into `target`, which must be empty. Values keep their names, and are
// entered in `values`. It throws as CopyNodes does, and `target` may then keep inputs and
// initializers.
ONNX_LIGHT_IR_API void CopyGraph(const Graph& source, Graph& target, ValueMap& values);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
