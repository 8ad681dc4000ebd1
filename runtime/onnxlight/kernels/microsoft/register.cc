#include "onnxlight/kernels/microsoft/register.h"

#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterMicrosoftKernels() {
  RegisterFusedOperators();
  RegisterGatherBlockQuantized();
  RegisterGelus();
  RegisterGroupQueryAttention();
  RegisterMatMulNBits();
  RegisterMicrosoftRotaryEmbedding();
  RegisterMultiHeadAttention();
  RegisterQuantizedProducts();
  RegisterQuantizedWrappers();
  RegisterSkipLayerNorm();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
