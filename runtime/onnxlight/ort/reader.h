// Reads .ort files with the target onnxlight::ort_reader alone. To write them too, use ort.h.
#pragma once

#include <string_view>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Makes SerializeFormat::kOrtFlatbuffers work in every function that takes ParseOptions. Any thread
// may call it, at any time and more than once, and it does not undo RegisterFormat().
ONNX_LIGHT_ORT_API void RegisterReader();

// Whether the bytes start as those of an .ort file do. The first 8 are enough.
ONNX_LIGHT_ORT_API bool IsOrt(std::string_view bytes);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
