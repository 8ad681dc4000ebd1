// Whether a model can run here, beyond being valid.
#pragma once

#include "onnxlight/analysis/check.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// As analysis::CheckModel. Where that finds no error, it also prepares a session, and what stops
// that is an error: the operators that have no kernel, or an attribute that a kernel refuses. The
// model's data must be loaded. Kernels that the caller has registered count.
ONNX_LIGHT_WORKBENCH_API analysis::CheckReport CheckRunnable(
    const ModelProto& model, const analysis::CheckOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
