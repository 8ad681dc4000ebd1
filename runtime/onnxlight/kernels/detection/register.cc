#include "onnxlight/kernels/detection/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterDetectionKernels() {
  RegisterNonMaxSuppression();
  RegisterRegionPooling();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
