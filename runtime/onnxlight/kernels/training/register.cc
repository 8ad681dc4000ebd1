#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/training/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterTrainingKernels() {
  training::RegisterLosses();
  training::RegisterOptimizers();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
