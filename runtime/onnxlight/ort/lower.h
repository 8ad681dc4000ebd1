// Does to a model what onnxruntime does as it loads an ONNX file, but not an .ort file.
#pragma once

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Afterwards the nodes are sorted, each is in the table of operators, has a kernel for its use of
// float16 and has its default attributes. There are no functions and no Constant nodes. The
// value_info of each graph has the type of every name that it mentions, outer ones too.
void Lower(ModelProto& model);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
