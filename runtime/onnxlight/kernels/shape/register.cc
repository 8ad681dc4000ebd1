#include "onnxlight/kernels/shape/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterShapeKernels() {
  RegisterGenerators();
  RegisterViews();
  RegisterRearrangements();
  RegisterCutsAndJoins();
  RegisterPadding();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
