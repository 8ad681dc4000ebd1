// The faults that inference finds.
#pragma once

#include "onnxlight/analysis/check/findings.h"
#include "onnxlight/ops/functions.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// For a model whose structure is sound.
void CheckTypes(const ModelProto& model, const ops::CallGraph& calls, Findings& findings);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
