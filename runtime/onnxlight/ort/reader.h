// Reading .ort files with onnxlight::ort_reader alone. ort.h also writes them.
#pragma once

#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Makes SerializeFormat::kOrtFlatbuffers work in all that takes ParseOptions. Any thread may call
// it, at any time and more than once, and it does not undo RegisterFormat().
ONNX_LIGHT_ORT_API void RegisterReader();

// Whether bytes start as an .ort file does. The first 8 are enough.
ONNX_LIGHT_ORT_API bool IsOrt(std::string_view bytes);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
