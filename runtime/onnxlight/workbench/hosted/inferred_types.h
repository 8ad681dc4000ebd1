// The types that onnxruntime reports, which are more than a model declares.
#pragma once

#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The declared type of each output, with what ONNX's inference adds to it.
std::vector<TypeProto> InferOutputTypes(const ModelProto& model);

// Throws the first conflict that ONNX's inference finds.
void CheckTypesStrictly(const ModelProto& model);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
