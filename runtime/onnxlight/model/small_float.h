// Converts single values to and from the floating-point element types of 16 bits and fewer. Both
// functions throw a std::runtime_error if `data_type` is not such a type.
#pragma once

#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

// Returns the exact value of the element that is stored as `bits`.
ONNX_LIGHT_PROTO_API double DecodeSmallFloat(int32_t data_type, uint32_t bits);

// Returns the bits of the element that stands for `value`. It rounds as ONNX's Cast does by
// default: to the nearest value with ties to even, but upward for float8e8m0. A value past the
// range of a 16-bit type becomes infinity, and past that of another type its largest value. Throws
// a std::runtime_error for a NaN if the type has fewer than 8 bits, since those types have none.
ONNX_LIGHT_PROTO_API uint32_t EncodeSmallFloat(int32_t data_type, double value);

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
