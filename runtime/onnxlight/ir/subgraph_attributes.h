// How a node comes to own the graphs of an attribute. Internal.
#pragma once

#include "onnxlight/ir/node.h"

namespace ONNX_LIGHT_NAMESPACE::ir {

// Turns the graphs in the attribute's proto into subgraphs of `node`.
void DecodeSubgraphs(Node& node, Attribute& attribute);
// Replaces the attribute's subgraphs, which are another node's, by copies.
void CopySubgraphs(Node& node, Attribute& attribute);

}  // namespace ONNX_LIGHT_NAMESPACE::ir
