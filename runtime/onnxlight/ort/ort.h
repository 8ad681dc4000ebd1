// onnxruntime's .ort format. docs/ort-format.md says what it can hold. Failures are a
// std::runtime_error that names the file and the place.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/onnx.h"
#include "onnxlight/ort/reader.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Makes SerializeFormat::kOrtFlatbuffers work in all that takes options. Any thread may call it, at
// any time and more than once.
ONNX_LIGHT_ORT_API void RegisterFormat();

// These register the format and choose it, whatever `options.format` and the extension say.
ONNX_LIGHT_ORT_API ModelProto Load(const utils::PathRef& path, ParseOptions options = {});
ONNX_LIGHT_ORT_API ModelProto Parse(std::string_view bytes, ParseOptions options = {});
// Both return false, with nothing written, past max_serialized_size_bytes.
ONNX_LIGHT_ORT_API bool Save(const ModelProto& model, const utils::PathRef& path,
                             SerializeOptions options = {});
ONNX_LIGHT_ORT_API bool Serialize(const ModelProto& model, std::string* out,
                                  SerializeOptions options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::ort
