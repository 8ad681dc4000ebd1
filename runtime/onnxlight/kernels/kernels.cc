#include "onnxlight/kernels/kernels.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterKernelFunctions() {
#ifdef HAS_elementwise
  RegisterElementwiseKernels();
#endif
#ifdef HAS_reduction
  RegisterReductionKernels();
#endif
#ifdef HAS_linalg
  RegisterLinalgKernels();
#endif
#ifdef HAS_quantization
  RegisterQuantizationKernels();
#endif
#ifdef HAS_shape
  RegisterShapeKernels();
#endif
#ifdef HAS_indexing
  RegisterIndexingKernels();
#endif
#ifdef HAS_sequence
  RegisterSequenceKernels();
#endif
#ifdef HAS_sampling
  RegisterSamplingKernels();
#endif
#ifdef HAS_detection
  RegisterDetectionKernels();
#endif
#ifdef HAS_convolution
  RegisterConvolutionKernels();
#endif
#ifdef HAS_normalization
  RegisterNormalizationKernels();
#endif
#ifdef HAS_recurrent
  RegisterRecurrentKernels();
#endif
#ifdef HAS_attention
  RegisterAttentionKernels();
#endif
#ifdef HAS_microsoft
  RegisterMicrosoftKernels();
#endif
#ifdef HAS_ml
  RegisterMlKernels();
#endif
#ifdef HAS_text
  RegisterTextKernels();
#endif
#ifdef HAS_image
  RegisterImageKernels();
#endif
#ifdef HAS_signal
  RegisterSignalKernels();
#endif
#ifdef HAS_random
  RegisterRandomKernels();
#endif
#ifdef HAS_training
  RegisterTrainingKernels();
#endif
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
