// Opens a model file as a session with the built-in kernels.
#pragma once

#include "onnxlight/core/session.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

struct EngineOptions {
  bool reference = false;  // The plain kernels alone, without the CPU backend.
  ParseOptions parse = MappingOptions();
};

// Reads the file as ReadModelFile does, registers the built-in kernels, and prepares the session.
// An error names the file, and keeps its type.
ONNX_LIGHT_PROTO_API core::runtime::RuntimeSession OpenSession(const utils::PathRef& path,
                                                               core::runtime::RuntimeContext& rt,
                                                               const EngineOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
