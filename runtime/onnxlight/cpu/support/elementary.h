#pragma once

#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Activate for one run, and the kinds from kElu on.
void ApplyElementary(const Activation& function, const float* in, float* out, int64_t count);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
