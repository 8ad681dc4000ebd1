// Whether a node may move to a graph of another opset.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/ir/node.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Why the node, as it is written, would be invalid or give another result at version `opset` of its
// domain. Empty if it would not, and where nothing is known: for an operator that the table lacks,
// and if either opset is 0. Its subgraphs are not looked at.
ONNX_LIGHT_IR_API std::string OpsetConflict(const Node& node, int64_t opset);
// For a node that was written for another opset than its graph's.
ONNX_LIGHT_IR_API std::string OpsetConflict(const Node& node, int64_t own, int64_t opset);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
