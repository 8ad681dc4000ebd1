#include "onnxlight/kernels/kernels.h"
#include "onnxlight/kernels/text/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

void RegisterTextKernels() {
  text::RegisterConcatAndSplit();
  text::RegisterRegexFullMatch();
  text::RegisterStringNormalizer();
  text::RegisterTfIdfVectorizer();
  text::RegisterTokenizer();
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
