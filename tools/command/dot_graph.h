#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::command {

struct DotGraph {
  std::string source;
  size_t boxes = 0;  // How many operators it draws, those of subgraphs included.
};

// Whether the node is drawn inside those that use it, as an initializer is.
bool IsFoldedConstant(const NodeProto& node);

// Describes the chosen nodes of a graph in Graphviz's language.
DotGraph ToDot(const GraphProto& graph, const std::vector<bool>& chosen);

}  // namespace ONNX_LIGHT_NAMESPACE::command
