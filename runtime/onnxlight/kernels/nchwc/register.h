#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// The domain com.microsoft.nchwc. RegisterMicrosoftKernels calls it.
void RegisterBlockedOperators();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
