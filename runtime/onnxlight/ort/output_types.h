// Derives the types of values. Shapes are not derived: onnxruntime needs none.
#pragma once

#include <vector>

#include "onnxlight/ort/operators.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// One for each input of a node; null for one that is left out.
using InputTypes = std::vector<const TypeProto*>;

TypeProto TensorOf(int64_t data_type);
TypeProto WithoutShapes(TypeProto type);
// Whether all but the shapes is known.
bool IsComplete(const TypeProto& type);
// 0 unless the input is a tensor.
int32_t ElementType(const InputTypes& inputs, size_t index);
// Such as "sequence<float>".
std::string Describe(const TypeProto& type);

// The type that a node gives an input of its subgraph; incomplete where it is not known.
TypeProto SubgraphInputType(const NodeProto& node, const Operator& op, const InputTypes& inputs,
                            int index);
// Likewise for an output. The node has its default attributes, and its subgraphs have their types.
TypeProto OutputType(const NodeProto& node, const Operator& op, const InputTypes& inputs,
                     int index);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
