#include "onnxlight/kernels/microsoft/register.h"

#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/nchwc/register.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterMicrosoftKernels() {
  RegisterBlockedOperators();
  RegisterCropAndResize();
  RegisterEmbedLayerNorm();
  RegisterExperimentalOperators();
  RegisterForerunners();
  RegisterFusedOperators();
  RegisterGatedDeltaNet();
  RegisterGates();
  RegisterGatherBlockQuantized();
  RegisterGelus();
  RegisterGroupQueryAttention();
  RegisterMatMulBnb4();
  RegisterMatMulNBits();
  RegisterMatrixOperators();
  RegisterMicrosoftRotaryEmbedding();
  RegisterMixtureOfExperts();
  RegisterMultiHeadAttention();
  RegisterMurmurHash();
  RegisterQuantizedArithmetic();
  RegisterQuantizedLstm();
  RegisterQuantizedProducts();
  RegisterQuantizedWrappers();
  RegisterSelfAttention();
  RegisterSkipLayerNorm();
  RegisterSparseAttention();
  RegisterStatefulLayers();
  RegisterTimeAlignment();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
