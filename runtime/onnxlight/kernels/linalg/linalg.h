#pragma once

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterProductKernels();
void RegisterGroupedProductKernel();
void RegisterEinsumKernel();
void RegisterDetKernel();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
