#pragma once

#include <cstdint>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Which rows give zeros, where the formula gives NaN.
enum class ZeroRows : uint8_t { kNone, kAllHidden, kAllWithNan };

// Of compact rows that are not empty, on the calling thread. `out` may be `in`.
void SoftmaxRows(const float* in, float* out, int64_t rows, int64_t length, ZeroRows zero_rows);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
