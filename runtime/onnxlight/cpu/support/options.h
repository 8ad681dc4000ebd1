// The options of the backend that a session has.
#pragma once

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/cpu.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Keeps the options in the backend's rewrite, so that a copy of the backend has them too.
void SetOptions(core::runtime::Backend& backend, const BackendOptions& options);
// Those of the session that `rt` prepares. A kernel reads them in its constructor.
BackendOptions OptionsOf(const core::runtime::RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
