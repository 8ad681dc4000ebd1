// The files of the detection family, each of which registers its own operators.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterNonMaxSuppression();
void RegisterRegionPooling();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
