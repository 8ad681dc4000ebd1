// A model as the content of a text or JSON file.
#pragma once

#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// These give the model in protobuf's text format, and as JSON. Both read their result back, to
// `max_depth`, and throw utils::BadInputError if it is not the same model.
ONNX_LIGHT_WORKBENCH_API std::string WholeText(const ModelProto& model, int max_depth);
// In the layout of onnx.save.
ONNX_LIGHT_WORKBENCH_API std::string WholeJson(const ModelProto& model, int max_depth);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
