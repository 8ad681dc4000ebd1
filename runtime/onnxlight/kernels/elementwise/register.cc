#include "onnxlight/kernels/elementwise/loops.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterElementwiseKernels() {
  RegisterMathKernels();
  RegisterActivationKernels();
  RegisterArithmeticKernels();
  RegisterPowKernel();
  RegisterLogicKernels();
  RegisterWhereKernel();
  RegisterCastKernels();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
