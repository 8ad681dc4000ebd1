// The files of the sampling family, each of which registers its own operators.
#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterResize();
void RegisterGridSample();
void RegisterAffineGrid();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
