// Reads the attributes of a node.
#pragma once

#include <optional>
#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

// The attribute field of a node.
using AttributeList = utils::RepeatedPtrField<AttributeProto>;

// Returns the first attribute of that name, which the list owns, or null.
ONNX_LIGHT_OPS_API const AttributeProto* FindAttribute(const AttributeList& attributes,
                                                       std::string_view name);
// Returns the type of an attribute. The oldest models state none, and then the field that is set
// tells it. If no field is set either, the result is UNDEFINED.
ONNX_LIGHT_OPS_API AttributeProto::AttributeType TypeOf(const AttributeProto& attribute);
// Returns whether the attribute can be read as that type. One with neither a type nor a value fits
// every type, since it may be an empty list.
ONNX_LIGHT_OPS_API bool HasType(const AttributeProto& attribute,
                                AttributeProto::AttributeType type);

// Returns the tensor that a Constant node with this attribute outputs. For `value`, the result
// shares the tensor's data. Returns nothing for `sparse_value`, for a reference to a function's
// attribute, and for a name or type that Constant does not define.
ONNX_LIGHT_OPS_API std::optional<TensorProto> ConstantTensor(const AttributeProto& attribute);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
