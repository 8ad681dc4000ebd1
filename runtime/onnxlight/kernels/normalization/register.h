// Each registers the kernels of one file.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterBatchNorm();
void RegisterGroupNorm();
void RegisterLayerNorm();
void RegisterPlainNorm();
void RegisterSoftmax();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
