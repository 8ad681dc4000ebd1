#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterKernelFunctions() {
  RegisterElementwiseKernels();
  RegisterReductionKernels();
  RegisterLinalgKernels();
  RegisterQuantizationKernels();
  RegisterShapeKernels();
  RegisterIndexingKernels();
  RegisterSequenceKernels();
  RegisterSamplingKernels();
  RegisterDetectionKernels();
  RegisterConvolutionKernels();
  RegisterNormalizationKernels();
  RegisterRecurrentKernels();
  RegisterAttentionKernels();
  RegisterMicrosoftKernels();
  RegisterMlKernels();
  RegisterTextKernels();
  RegisterImageKernels();
  RegisterSignalKernels();
  RegisterRandomKernels();
  RegisterTrainingKernels();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
