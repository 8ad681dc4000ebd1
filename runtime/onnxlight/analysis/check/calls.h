// The functions of a model as a whole: which are defined twice, and which call which.
#pragma once

#include "onnxlight/analysis/check/findings.h"
#include "onnxlight/ops/functions.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// The errors are those of ops::FunctionTable, which everything that runs a model asks. Returns the
// functions by number, as the model lists them.
ops::CallGraph CheckCalls(const ModelProto& model, Findings& findings);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
