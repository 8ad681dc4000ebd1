// Reads a model in the format that the name of its file tells.
#pragma once

#include <string>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Returns the extension of the name, with its dot and in lower case, or "" if it has none.
ONNX_LIGHT_WORKBENCH_API std::string ExtensionOf(const utils::PathRef& path);
// Whether the name is one of protobuf's text format, such as *.textproto.
ONNX_LIGHT_WORKBENCH_API bool IsTextFile(const utils::PathRef& path);
// Whether the name is *.json or *.onnxjson.
ONNX_LIGHT_WORKBENCH_API bool IsJsonFile(const utils::PathRef& path);
// Returns the binary format that the name asks for, and registers it. Throws
// utils::UnsupportedError for *.ort in a build without it.
ONNX_LIGHT_WORKBENCH_API SerializeFormat FormatOf(const utils::PathRef& path);

// The options that map tensor data into memory, and do not copy it.
ONNX_LIGHT_WORKBENCH_API ParseOptions MappingOptions();

// As LoadModel, for text, JSON and .ort files too. A file with no graph is a utils::BadModelError.
// By default the model maps its files, and keeps them mapped as long as a copy of a tensor lives.
ONNX_LIGHT_WORKBENCH_API ModelProto ReadModelFile(const utils::PathRef& path,
                                                  ParseOptions options = MappingOptions());

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
