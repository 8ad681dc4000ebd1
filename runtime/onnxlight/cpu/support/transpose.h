#pragma once

#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Sets to[j * to_stride + i] to from[i * from_stride + j], for i < rows and j < columns. The
// elements may be of any type of four bytes.
void TransposeMatrix(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                     int64_t rows, int64_t columns);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
