#include "onnxlight/kernels/convolution/register.h"

#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterConvolutionKernels() {
  RegisterCausalConv();
  RegisterCol2Im();
  RegisterConv();
  RegisterDeformConv();
  RegisterGlobalPool();
  RegisterMaxPool();
  RegisterQuantizedConv();
  RegisterSumPool();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
