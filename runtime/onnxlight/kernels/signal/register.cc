#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/signal/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterSignalKernels() {
  signal::RegisterFilters();
  signal::RegisterTransforms();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
