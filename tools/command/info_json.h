// What `info --json` writes.
#pragma once

#include <string>

#include "onnxlight/analysis/summary.h"
#include "onnxlight/workbench/checkpoint_summary.h"

namespace ONNX_LIGHT_NAMESPACE::command {

std::string InfoJson(const std::string& path, const ModelProto& model,
                     const analysis::ModelSummary& summary);
std::string InfoJson(const std::string& path, const workbench::CheckpointSummary& summary);

}  // namespace ONNX_LIGHT_NAMESPACE::command
