// What nodes need of each other.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/onnx.h"
#include "onnxlight/wire/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

using NodeList = std::vector<const NodeProto*>;

void ForEachSubgraph(const NodeProto& node, utils::FunctionRef<void(const GraphProto&)> visit);
// The names that a graph reads and does not define, perhaps with repeats.
void ForEachFreeName(const GraphProto& graph, utils::FunctionRef<void(const std::string&)> visit);
// The inputs of a node, and the free names of its subgraphs.
void ForEachRead(const NodeProto& node, utils::FunctionRef<void(const std::string&)> visit);

// Each node after those that it reads from, and otherwise as given. Throws for a cycle.
NodeList SortedNodes(const utils::RepeatedPtrField<NodeProto>& nodes);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
