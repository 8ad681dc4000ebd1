// A tensor as it is typed on a command line: 16000, 1,2,3 or [[1,2],[3,4]].
#pragma once

#include <optional>
#include <string>

#include "onnxlight/core/tensor.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Nothing if the text is not meant as a value, and so may name a file. Numbers come as int64,
// uint64 or double, and take the declared shape where they can. Throws for a malformed list.
std::optional<core::runtime::Tensor> ParseLiteral(const std::string& text, const TypeProto* type);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
