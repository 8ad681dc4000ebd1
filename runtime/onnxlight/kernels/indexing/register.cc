#include "onnxlight/kernels/indexing/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterIndexingKernels() {
  RegisterGathers();
  RegisterScatters();
  RegisterMasks();
  RegisterUnique();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
