// Chooses the nodes of a drawing.
#pragma once

#include <unordered_set>

#include "onnxlight/analysis/draw.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::drawing {

// Nodes of a graph and of its subgraphs. With a node, it holds those that enclose it.
using Selection = std::unordered_set<const NodeProto*>;

// Whether the node is drawn inside those that use it, as an initializer is.
bool IsFoldedConstant(const NodeProto& node);

Selection ChooseNodes(const GraphProto& graph, const DrawOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::drawing
