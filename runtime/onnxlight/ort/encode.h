// From a ModelProto to an .ort file.
#pragma once

#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Takes a model that has been through Lower. The file is the pieces, one after another.
std::vector<utils::ByteSpan> Encode(const ModelProto& lowered, const SerializeOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
