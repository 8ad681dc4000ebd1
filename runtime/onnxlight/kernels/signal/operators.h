// Each file of operators registers its own.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal {

void RegisterFilters();
void RegisterTransforms();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::signal
