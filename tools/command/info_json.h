// What `info --json` writes.
#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "onnxlight/analysis/summary.h"
#include "onnxlight/workbench/checkpoint_summary.h"
#include "onnxlight/workbench/model_cost.h"

namespace ONNX_LIGHT_NAMESPACE::command {

std::string InfoJson(const std::string& path, const ModelProto& model,
                     const analysis::ModelSummary& summary, const workbench::ModelCost& cost,
                     const std::map<std::string, uint64_t>& unsupported);
std::string InfoJson(const std::string& path, const workbench::CheckpointSummary& summary);

}  // namespace ONNX_LIGHT_NAMESPACE::command
