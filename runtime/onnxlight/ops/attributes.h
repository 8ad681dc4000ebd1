// Reading the attributes of a node.
#pragma once

#include <optional>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

using AttributeList = utils::RepeatedPtrField<AttributeProto>;

// The first of that name, or null.
ONNX_LIGHT_OPS_API const AttributeProto* FindAttribute(const AttributeList& attributes,
                                                       std::string_view name);
// The oldest models give no type; there the field that is set tells it. UNDEFINED if none is.
ONNX_LIGHT_OPS_API AttributeProto::AttributeType TypeOf(const AttributeProto& attribute);
// Whether it can be read as that type. One without a type or a value is any empty list.
ONNX_LIGHT_OPS_API bool HasType(const AttributeProto& attribute,
                                AttributeProto::AttributeType type);

// What a Constant node with this attribute gives. It shares the payload of a `value`. Nothing for
// `sparse_value`, for a reference, and for any other name or type than Constant defines.
ONNX_LIGHT_OPS_API std::optional<TensorProto> ConstantTensor(const AttributeProto& attribute);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
