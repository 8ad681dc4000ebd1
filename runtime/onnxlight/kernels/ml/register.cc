#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/ml/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterMlKernels() {
  ml::RegisterEncoders();
  ml::RegisterLinearModels();
  ml::RegisterMaps();
  ml::RegisterPreprocessors();
  ml::RegisterSupportVectorMachines();
  ml::RegisterTrees();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
