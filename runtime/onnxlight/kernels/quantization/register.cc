#include "onnxlight/kernels/quantization/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterQuantizationKernels() {
  RegisterLinearQuantizationKernels();
  RegisterQuantizedProductKernels();
  RegisterPackingKernels();
  RegisterDequantizePackedKernel();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
