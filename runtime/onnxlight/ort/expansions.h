// Standard operators that onnxruntime has no kernel for, in terms of those that it has.
#pragma once

#include "onnxlight/ort/node_list.h"
#include "onnxlight/ort/output_types.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

bool NeedsExpansion(const NodeProto& node, const Operator& op, const InputTypes& inputs);

// Adds the nodes that compute the outputs of `node`, or returns false. The node has its default
// attributes, and the outputs of its subgraph have their types.
bool Expand(const NodeProto& node, const InputTypes& inputs, NodeList& out);

// The part of Expand for formulas of one element. Leaves the result in the last node, unnamed.
bool ExpandActivation(const NodeProto& node, int32_t data_type, NodeList& out);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
