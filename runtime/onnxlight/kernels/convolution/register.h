// Each registers the kernels of one file.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterCausalConv();
void RegisterCol2Im();
void RegisterConv();
void RegisterDeformConv();
void RegisterGlobalPool();
void RegisterMaxPool();
void RegisterQuantizedConv();
void RegisterSumPool();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
