// A node against one version of its operator.
#pragma once

#include <span>

#include "onnxlight/analysis/check/findings.h"
#include "onnxlight/analysis/shapes/type.h"
#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// Whether its type is a tensor, a graph or a type, and it has none. A number or list may be unset.
bool LacksItsMessage(const AttributeProto& attribute);

// The counts of inputs and outputs, and the attributes. Each fault is a `breach`.
void CheckSignature(const NodeProto& node, const ops::Operator& op, Breach breach,
                    const Place& place, Findings& findings);

// What is wrong with the types of a node's inputs and outputs; empty if nothing is.
std::string FindTypeFault(const ops::Operator& op, std::span<const Type* const> inputs,
                          std::span<const Type> outputs);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
