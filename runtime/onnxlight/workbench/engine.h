// Opens a model file as a session with the built-in kernels.
#pragma once

#include <string_view>

#include "onnxlight/core/session.h"
#include "onnxlight/workbench/model_file.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Which kernels a session gets, and how its file is read.
struct EngineOptions {
  bool reference = false;  // The plain kernels alone, without the CPU backend.
  ParseOptions parse = MappingOptions();
  // As in cpu::BackendOptions.
  bool bfloat16 = false;
  bool float_activations = false;
};

// Returns the CPU backend, or none for `reference` or a build without it. Also registers the plain
// kernels.
ONNX_LIGHT_WORKBENCH_API core::runtime::Backends BackendsOf(const EngineOptions& options);

// Reads the file as ReadModelFile does, and prepares a session with those backends.
// An error names the file, and keeps its type.
ONNX_LIGHT_WORKBENCH_API core::runtime::RuntimeSession OpenSession(
    const utils::PathRef& path, core::runtime::RuntimeContext& rt,
    const EngineOptions& options = {});

// The same for a model that is in memory, whose errors name `label`.
ONNX_LIGHT_WORKBENCH_API core::runtime::RuntimeSession PrepareSession(
    ModelProto model, std::string_view label, core::runtime::RuntimeContext& rt,
    const EngineOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
