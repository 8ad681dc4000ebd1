#include "onnxlight/kernels/sequence/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterSequenceKernels() {
  RegisterSequences();
  RegisterOptionals();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
