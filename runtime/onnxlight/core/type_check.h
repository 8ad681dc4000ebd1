// Checks values against the types that a model declares.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// Returns null if the value fits the type. Otherwise it points to the value, or to the item of a
// sequence within it that does not fit. What the type leaves open, such as a named dimension, fits
// anything. The shapes of a sequence's items are not checked.
ONNX_LIGHT_CORE_API const Value* FindMisfit(const Value& value, const TypeProto& type);
// Returns a text such as "float[batch,3,?]" or "sequence<int64[2]>". A dimension whose name is
// longer than `longest_name` is shown as "?". Names are not escaped.
ONNX_LIGHT_CORE_API std::string TypeText(const TypeProto& type, size_t longest_name = SIZE_MAX);

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
