#include "onnxlight/kernels/reduction/lanes.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterReductionKernels() {
  RegisterReduceKernels();
  RegisterCumulativeKernels();
  RegisterSelectionKernels();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
