// onnxruntime has no kernel for Constant: it takes each as an initializer.
#pragma once

#include "onnxlight/ort/scope.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

void LiftConstant(NodeProto& node, GraphProto& graph, Scope& scope);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
