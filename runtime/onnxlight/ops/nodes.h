// Walks over the nodes of a GraphProto or a FunctionProto.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

using NodeList = utils::RepeatedPtrField<NodeProto>;
using NameVisitor = utils::FunctionRef<void(const std::string&)>;

// Such as `node "probs" (Softmax, opset 13)`, for messages. An opset of 0 is left out.
ONNX_LIGHT_OPS_API std::string Describe(const NodeProto& node, int64_t opset = 0);

ONNX_LIGHT_OPS_API void ForEachSubgraph(const NodeProto& node,
                                        utils::FunctionRef<void(const GraphProto&)> visit);
// The nodes and those of their subgraphs. `depth` counts the subgraphs around each.
ONNX_LIGHT_OPS_API void ForEachNode(const NodeList& nodes,
                                    utils::FunctionRef<void(const NodeProto&, int depth)> visit);
// The names that a graph reads and does not define, perhaps with repeats.
ONNX_LIGHT_OPS_API void ForEachFreeName(const GraphProto& graph, NameVisitor visit);
// The inputs of a node, and the free names of its subgraphs.
ONNX_LIGHT_OPS_API void ForEachRead(const NodeProto& node, NameVisitor visit);

// Each node after those that it reads from, and otherwise as given. A cycle is a BadModelError.
ONNX_LIGHT_OPS_API std::vector<const NodeProto*> SortedNodes(const NodeList& nodes);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
