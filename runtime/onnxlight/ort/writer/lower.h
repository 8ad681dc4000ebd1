// Does to a model what onnxruntime does as it loads an ONNX file, but not an .ort file.
#pragma once

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// The result has no functions and no Constant nodes, and each of its values has a type. Each node
// is one that onnxruntime knows, has its default attributes, and has a CPU kernel if onnxruntime
// could run it from an ONNX file.
ir::Model Lower(ModelProto proto);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
