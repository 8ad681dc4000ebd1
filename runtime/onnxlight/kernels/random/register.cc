#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/random/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterRandomKernels() {
  random::RegisterDistributions();
  random::RegisterDropout();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
