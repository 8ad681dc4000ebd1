// Tells whether a node may move to a graph of another opset.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/ir/node.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Returns the reason why the node, as it is written, would be invalid or give another result at
// version `opset` of its domain. The text is empty if there is none, and also where nothing is
// known: for an operator that the table of operators lacks, and if either opset is 0. The node's
// subgraphs are not looked at.
ONNX_LIGHT_IR_API std::string OpsetConflict(const Node& node, int64_t opset);
// The same for a node that was written for opset `own`, whatever its graph imports.
ONNX_LIGHT_IR_API std::string OpsetConflict(const Node& node, int64_t own, int64_t opset);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
