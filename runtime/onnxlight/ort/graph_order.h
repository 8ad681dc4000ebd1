// What depends on what in a graph.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Such as `node "block3/probs" (Softmax)`, or by its first output where it has no name.
std::string Describe(const NodeProto& node);

// Inputs, initializers and the outputs of nodes.
std::vector<std::string_view> DefinedNames(const GraphProto& graph);

// The values that the subgraphs of a node take from around it, sorted and each once.
std::vector<std::string_view> ImplicitInputs(const NodeProto& node);

// Puts each node after those that feed it, and otherwise keeps the order. Returns null, or a node
// that waits for a cycle.
const NodeProto* SortNodes(GraphProto& graph);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
