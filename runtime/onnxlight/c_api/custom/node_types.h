// The types around the nodes of custom operators, which their kernels may ask for.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "onnxlight/c_api/custom/custom_operator.h"

namespace ONNX_LIGHT_NAMESPACE::c_api {

using OverloadsByKey = std::map<std::string, Overloads>;  // By KernelKey.

// By position. What is skipped or not known has an empty type.
struct NodeTypes {
  std::vector<TypeProto> inputs;
  std::vector<TypeProto> outputs;
};

// Infers them, declares the outputs of those nodes, and marks each node with its place in the
// result.
std::vector<NodeTypes> InferCustomNodes(ModelProto& model, const OverloadsByKey& operators);
// For a node of that model, after any rewrite.
NodeTypes TypesOfNode(const NodeProto& node, const std::vector<NodeTypes>& inferred);

ElementTypes ElementTypesOf(const std::vector<TypeProto>& types);

}  // namespace ONNX_LIGHT_NAMESPACE::c_api
