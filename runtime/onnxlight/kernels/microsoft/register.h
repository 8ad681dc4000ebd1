// Each registers the kernels of one file.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterFusedOperators();
void RegisterGatherBlockQuantized();
void RegisterGelus();
void RegisterGroupQueryAttention();
void RegisterMatMulNBits();
void RegisterMicrosoftRotaryEmbedding();
void RegisterMultiHeadAttention();
void RegisterQuantizedProducts();
void RegisterQuantizedWrappers();
void RegisterSkipLayerNorm();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
