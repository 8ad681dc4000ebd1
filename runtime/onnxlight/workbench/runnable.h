// Whether a model can run here, beyond being valid.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "onnxlight/analysis/check.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// As analysis::CheckModel. Where that finds no error, it also prepares a session, and what stops
// that is an error: the operators that have no kernel, or an attribute that a kernel refuses. The
// model's data must be loaded. Kernels that the caller has registered count.
ONNX_LIGHT_WORKBENCH_API analysis::CheckReport CheckRunnable(
    const ModelProto& model, const analysis::CheckOptions& options = {});

// The operators that have no kernel, each with the number of its nodes. It looks into subgraphs and
// into the functions that are called, and needs no tensor data. Unlike CheckRunnable, it does not
// ask whether a kernel takes a node's attributes. The names are not escaped.
ONNX_LIGHT_WORKBENCH_API std::map<std::string, uint64_t> FindUnsupportedOperators(
    const ModelProto& model);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
