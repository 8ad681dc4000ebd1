// Walks over the nodes of a GraphProto or a FunctionProto. A visitor must not change the nodes that
// are being walked.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// The node field of a graph or a function.
using NodeList = utils::RepeatedPtrField<NodeProto>;
// It is called with the name of a value, which the graph owns.
using NameVisitor = utils::FunctionRef<void(const std::string&)>;

// Returns a text for messages, such as `node "probs" (Softmax, opset 13)`. It is safe to print. An
// opset of 0 is left out.
ONNX_LIGHT_OPS_API std::string Describe(const NodeProto& node, int64_t opset = 0);

// Visits the graphs in the node's attributes, but not those nested within them.
ONNX_LIGHT_OPS_API void ForEachSubgraph(const NodeProto& node,
                                        utils::FunctionRef<void(const GraphProto&)> visit);
// Visits each node, and after it the nodes of its subgraphs at any depth. `depth` counts the
// subgraphs around the node.
ONNX_LIGHT_OPS_API void ForEachNode(const NodeList& nodes,
                                    utils::FunctionRef<void(const NodeProto&, int depth)> visit);
// Visits the names that a graph or its subgraphs read and do not define. A name may come more than
// once.
ONNX_LIGHT_OPS_API void ForEachFreeName(const GraphProto& graph, NameVisitor visit);
// Visits the names of a node's inputs, except skipped ones, and then the free names of its
// subgraphs.
ONNX_LIGHT_OPS_API void ForEachRead(const NodeProto& node, NameVisitor visit);

// Returns pointers into the list, with each node after those that it reads from, and otherwise in
// the given order. A cycle is a BadModelError.
ONNX_LIGHT_OPS_API std::vector<const NodeProto*> SortedNodes(const NodeList& nodes);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
