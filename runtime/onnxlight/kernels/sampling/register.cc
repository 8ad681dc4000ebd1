#include "onnxlight/kernels/sampling/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterSamplingKernels() {
  RegisterResize();
  RegisterGridSample();
  RegisterAffineGrid();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
