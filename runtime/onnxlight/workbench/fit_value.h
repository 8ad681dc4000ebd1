// Gives a value the element type that an input declares.
#pragma once

#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Reals become reals of another width, by rounding, and integers become integers of another width.
// numpy's default types, double and int64, may also cross between reals, integers and bool. An
// integer that the new type cannot hold exactly, or a fraction for an integer type, is a
// utils::BadInputError. Any other value is returned as it is, and so is every value if `type` is
// null.
ONNX_LIGHT_WORKBENCH_API core::runtime::Value FitToType(const core::runtime::Value& value,
                                                        const TypeProto* type);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
