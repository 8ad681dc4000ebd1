// From the IR to an .ort file.
#pragma once

#include <vector>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Takes a model that has been through Lower. The file is the pieces, one after another.
std::vector<utils::ByteSpan> Encode(const ir::Model& lowered, const SerializeOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
