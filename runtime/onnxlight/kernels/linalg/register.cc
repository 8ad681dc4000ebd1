#include "onnxlight/kernels/linalg/linalg.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterLinalgKernels() {
  RegisterProductKernels();
  RegisterGroupedProductKernel();
  RegisterEinsumKernel();
  RegisterDetKernel();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
