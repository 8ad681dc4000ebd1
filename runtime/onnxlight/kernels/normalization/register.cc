#include "onnxlight/kernels/normalization/register.h"

#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterNormalizationKernels() {
  RegisterBatchNorm();
  RegisterGroupNorm();
  RegisterLayerNorm();
  RegisterPlainNorm();
  RegisterSoftmax();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
