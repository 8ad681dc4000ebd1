// Each registers the kernels of one file.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterAttention();
void RegisterFlexAttention();
void RegisterLinearAttention();
void RegisterRotaryEmbedding();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
