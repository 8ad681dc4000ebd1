// The files of the indexing family, each of which registers its own operators.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterGathers();
void RegisterScatters();
void RegisterMasks();
void RegisterUnique();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
