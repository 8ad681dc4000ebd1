// The built-in kernels. No function here replaces an entry of the table, so an override wins
// whichever came first.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Registers every family.
ONNX_LIGHT_KERNELS_API void RegisterKernelFunctions();

// A static program links only the families that it registers. docs/operators.md lists them.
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
