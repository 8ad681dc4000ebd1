// The two ways in which attributes describe trees.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/kernels/ml/forest.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

// Of TreeEnsemble, whose nodes refer to each other by position.
ForestDescription ReadForestByPositions(Attributes& attrs);
// Of the older operators, whose nodes have ids. Their leaves' attributes start with `prefix`.
ForestDescription ReadForestByIds(Attributes& attrs, const std::string& prefix, int64_t targets);

// A list of floats, or the tensor NAME_as_tensor that may stand in for it.
std::vector<double> ReadReals(Attributes& attrs, const std::string& name);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
