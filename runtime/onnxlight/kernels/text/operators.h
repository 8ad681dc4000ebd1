// Each file of operators registers its own.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {

void RegisterConcatAndSplit();
void RegisterTfIdfVectorizer();
// These do nothing in a build without their library.
void RegisterRegexFullMatch();
void RegisterStringNormalizer();
void RegisterTokenizer();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
