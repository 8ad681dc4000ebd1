// Values against the types that a model declares.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The value, or the part of it, that does not fit the type; or null. What the type leaves open,
// such as a named dimension, fits anything.
ONNX_LIGHT_CORE_API const Value* FindMisfit(const Value& value, const TypeProto& type);
// Such as "float[batch,3,?]" or "sequence<int64[2]>". An axis with a longer name is shown as "?".
// Names are not escaped.
ONNX_LIGHT_CORE_API std::string TypeText(const TypeProto& type, size_t longest_name = SIZE_MAX);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
