// Reads and writes onnxruntime's .ort format. docs/ort-format.md says what the format can hold.
// Each failure is a std::runtime_error that names the file and the place.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/onnx.h"
#include "onnxlight/ort/reader.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Makes SerializeFormat::kOrtFlatbuffers work in every function that takes ParseOptions or
// SerializeOptions. Any thread may call it, at any time and more than once.
ONNX_LIGHT_ORT_API void RegisterFormat();

// These read a file or bytes in this format, whatever `options.format` and the extension say, and
// need no RegisterFormat(). With `options.no_copy`, the bytes given to Parse must outlive the
// model.
ONNX_LIGHT_ORT_API ModelProto Load(const utils::PathRef& path, ParseOptions options = {});
ONNX_LIGHT_ORT_API ModelProto Parse(std::string_view bytes, ParseOptions options = {});
// These write the format likewise. They throw for a model that it cannot hold, and return false,
// with nothing written, past `options.max_serialized_size_bytes`.
ONNX_LIGHT_ORT_API bool Save(const ModelProto& model, const utils::PathRef& path,
                             SerializeOptions options = {});
ONNX_LIGHT_ORT_API bool Serialize(const ModelProto& model, std::string* out,
                                  SerializeOptions options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::ort
