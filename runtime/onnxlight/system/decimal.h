// Reads floating-point numbers, whatever the locale. libc++ has std::from_chars for them only from
// version 20, and Apple's from macOS 26.
#pragma once

#include <cstddef>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Reads the number that `text` starts with: an optional minus, digits with an optional point, and
// an optional exponent. Returns its length, or 0 and leaves `value` if there is none. The result is
// the nearest value: an infinity for what is too large, and a zero for what is too small.
ONNX_LIGHT_PROTO_API size_t ReadDecimal(std::string_view text, double& value);
ONNX_LIGHT_PROTO_API size_t ReadDecimal(std::string_view text, float& value);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
