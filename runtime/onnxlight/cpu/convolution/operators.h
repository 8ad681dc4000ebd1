#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Conv, ConvTranspose, and the fused "Convolution".
void RegisterConvolution(core::runtime::Backend& backend);
// ConvInteger, and the fused "IntegerConvolution".
void RegisterIntegerConvolution(core::runtime::Backend& backend);
// The maximum and average pools, and the fused "Pool".
void RegisterPooling(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
