// The files of the sequence family, each of which registers its own operators.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterSequences();
void RegisterOptionals();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
