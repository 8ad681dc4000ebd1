// Prints "Family domain:op_type" for each entry of the dispatch table.
#include <iostream>
#include <set>

#include "onnxlight/core/registry.h"
#include "onnxlight/kernels/kernels.h"

int main() {
  using namespace ONNX_LIGHT_NAMESPACE::onnx_kernels;
  const std::pair<const char*, void (*)()> families[] = {
      {"Elementwise", RegisterElementwiseKernels},
      {"Reduction", RegisterReductionKernels},
      {"Linalg", RegisterLinalgKernels},
      {"Quantization", RegisterQuantizationKernels},
      {"Shape", RegisterShapeKernels},
      {"Indexing", RegisterIndexingKernels},
      {"Sequence", RegisterSequenceKernels},
      {"Sampling", RegisterSamplingKernels},
      {"Detection", RegisterDetectionKernels},
      {"Convolution", RegisterConvolutionKernels},
      {"Normalization", RegisterNormalizationKernels},
      {"Recurrent", RegisterRecurrentKernels},
      {"Attention", RegisterAttentionKernels},
      {"Microsoft", RegisterMicrosoftKernels},
      {"Ml", RegisterMlKernels},
      {"Text", RegisterTextKernels},
      {"Image", RegisterImageKernels},
      {"Signal", RegisterSignalKernels},
      {"Random", RegisterRandomKernels},
      {"Training", RegisterTrainingKernels},
      {"Unlisted", RegisterKernelFunctions},
  };
  std::set<std::string> seen;
  for (const auto& [name, add_to_table] : families) {
    add_to_table();
    for (const auto& entry : ONNX_LIGHT_NAMESPACE::core::runtime::KernelDispatchTable()) {
      if (seen.insert(entry.first).second) std::cout << name << ' ' << entry.first << '\n';
    }
  }
}
