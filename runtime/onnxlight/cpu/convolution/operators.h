#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Conv, ConvTranspose, and the fused "Convolution".
void RegisterConvolution();
// ConvInteger, and the fused "IntegerConvolution".
void RegisterIntegerConvolution();
// The maximum and average pools, and the fused "Pool".
void RegisterPooling();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
