// The floating-point element types of 16 bits and fewer.
#pragma once

#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

ONNX_LIGHT_PROTO_API double DecodeSmallFloat(int32_t data_type, uint32_t bits);

// Rounds as ONNX's Cast does by default: to the nearest, ties to even (float8e8m0: upward).
// Past their range, the 16-bit types give infinity and the others their largest value.
ONNX_LIGHT_PROTO_API uint32_t EncodeSmallFloat(int32_t data_type, double value);

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
