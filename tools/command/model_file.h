// Reads a model in the format that its extension tells.
#pragma once

#include <cstdint>
#include <string>

#include "onnxlight/onnx.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

enum class Payloads : uint8_t {
  kSmall,   // The structure, and inline payloads under 1 KiB.
  kInline,  // External tensors stay references.
  kAll,
  kTouched,  // All, and each page is read.
};

// With its dot, in lower case.
std::string ExtensionOf(const std::string& path);
bool IsTextFile(const std::string& path);
// Also registers the format.
SerializeFormat FormatOf(const std::string& path);

// Payloads are mapped, not copied.
ModelProto ReadModel(const Input& input, Payloads payloads);

}  // namespace ONNX_LIGHT_NAMESPACE::command
