// Each file of operators registers its own.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random {

void RegisterDistributions();
void RegisterDropout();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random
