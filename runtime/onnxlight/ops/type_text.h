// Declared types in words.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// Such as "float[batch,3,?]" or "sequence<int64[2]>". An axis with a longer name is shown as "?".
// Names are not escaped.
ONNX_LIGHT_OPS_API std::string TypeText(const TypeProto& type, size_t longest_name = SIZE_MAX);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
