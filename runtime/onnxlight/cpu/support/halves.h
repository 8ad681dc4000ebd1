#pragma once

#include <cstdint>

#include "onnxlight/core/element_types.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

void WidenHalves(const core::runtime::Float16* from, float* to, int64_t count);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
