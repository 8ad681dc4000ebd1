// Registers the plain kernels, which compute the operators in portable C++. Call one of these
// functions before you prepare a session. None replaces an entry of the dispatch table, so your own
// entry wins whichever came first, and a second call changes nothing.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Registers the kernels of all operators.
ONNX_LIGHT_KERNELS_API void RegisterKernelFunctions();

// Each of these registers one family of operators. A statically linked program has only the code of
// the families that it registers. docs/operators.md lists the operators of each.
ONNX_LIGHT_KERNELS_API void RegisterElementwiseKernels();
ONNX_LIGHT_KERNELS_API void RegisterReductionKernels();
ONNX_LIGHT_KERNELS_API void RegisterLinalgKernels();
ONNX_LIGHT_KERNELS_API void RegisterQuantizationKernels();
ONNX_LIGHT_KERNELS_API void RegisterShapeKernels();
ONNX_LIGHT_KERNELS_API void RegisterIndexingKernels();
ONNX_LIGHT_KERNELS_API void RegisterSequenceKernels();
ONNX_LIGHT_KERNELS_API void RegisterSamplingKernels();
ONNX_LIGHT_KERNELS_API void RegisterDetectionKernels();
ONNX_LIGHT_KERNELS_API void RegisterConvolutionKernels();
ONNX_LIGHT_KERNELS_API void RegisterNormalizationKernels();
ONNX_LIGHT_KERNELS_API void RegisterRecurrentKernels();
ONNX_LIGHT_KERNELS_API void RegisterAttentionKernels();
ONNX_LIGHT_KERNELS_API void RegisterMicrosoftKernels();
ONNX_LIGHT_KERNELS_API void RegisterMlKernels();
ONNX_LIGHT_KERNELS_API void RegisterTextKernels();
ONNX_LIGHT_KERNELS_API void RegisterImageKernels();
ONNX_LIGHT_KERNELS_API void RegisterSignalKernels();
ONNX_LIGHT_KERNELS_API void RegisterRandomKernels();
ONNX_LIGHT_KERNELS_API void RegisterTrainingKernels();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
