// What a safetensors file, or a set of shards, consists of.
#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/analysis/summary.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// One tensor of a checkpoint. Its name is as the file has it, and is not escaped.
struct StoredTensor {
  std::string name;
  std::string type;   // Such as "float[2,3]".
  std::string dtype;  // As the file has it, such as "F32".
  std::vector<int64_t> shape;
  uint64_t bytes = 0;
};

// The tensors of a checkpoint, and their sizes by type and by file.
struct CheckpointSummary {
  std::set<std::pair<std::string, std::string>> metadata;  // Keys and values, of all the files.
  std::vector<StoredTensor> tensors;
  analysis::WeightSummary weights;
};

// Whether the name is *.safetensors, or *.index.json.
ONNX_LIGHT_WORKBENCH_API bool IsCheckpointFile(const utils::PathRef& path);
// Reads the headers alone. Throws std::runtime_error for a file that is not valid.
ONNX_LIGHT_WORKBENCH_API CheckpointSummary SummarizeCheckpoint(const utils::PathRef& path);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
