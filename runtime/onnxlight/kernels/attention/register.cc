#include "onnxlight/kernels/attention/register.h"

#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterAttentionKernels() {
  RegisterAttention();
  RegisterFlexAttention();
  RegisterLinearAttention();
  RegisterRotaryEmbedding();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
