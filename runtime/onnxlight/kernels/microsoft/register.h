// Each registers the kernels of one file.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterCropAndResize();
void RegisterEmbedLayerNorm();
void RegisterExperimentalOperators();
void RegisterForerunners();
void RegisterFusedOperators();
void RegisterGatedDeltaNet();
void RegisterGates();
void RegisterGatherBlockQuantized();
void RegisterGelus();
void RegisterGroupQueryAttention();
void RegisterMatMulBnb4();
void RegisterMatMulNBits();
void RegisterMatrixOperators();
void RegisterMicrosoftRotaryEmbedding();
void RegisterMixtureOfExperts();
void RegisterMultiHeadAttention();
void RegisterMurmurHash();
void RegisterQuantizedArithmetic();
void RegisterQuantizedLstm();
void RegisterQuantizedProducts();
void RegisterQuantizedWrappers();
void RegisterSelfAttention();
void RegisterSkipLayerNorm();
void RegisterSparseAttention();
void RegisterStatefulLayers();
void RegisterTimeAlignment();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
