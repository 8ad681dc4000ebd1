// Describes declared types in words.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// Returns a text such as "float[batch,3,?]" or "sequence<int64[2]>". A dimension whose name is
// longer than `longest_name` is shown as "?". Names are not escaped.
ONNX_LIGHT_OPS_API std::string TypeText(const TypeProto& type, size_t longest_name = SIZE_MAX);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
