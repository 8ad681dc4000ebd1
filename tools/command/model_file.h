// Reads the model that the arguments name.
#pragma once

#include <cstdint>

#include "onnxlight/workbench/model_file.h"
#include "tools/command/progress_bar.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

enum class Payloads : uint8_t {
  kSmall,   // The structure, and inline payloads under 1 KiB.
  kInline,  // External tensors stay references.
  kAll,
  kTouched,  // All, and each page is read.
};

// Payloads are mapped, not copied. The options refer to `bar`.
ParseOptions ReadingOptions(const Input& input, Payloads payloads, ProgressBar& bar);
ModelProto ReadModel(const Input& input, Payloads payloads);

}  // namespace ONNX_LIGHT_NAMESPACE::command
