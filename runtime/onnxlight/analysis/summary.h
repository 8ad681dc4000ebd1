// What a model consists of, in counts and sizes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

struct Tally {
  // Counts one tensor. The sum stops at the largest number, since a shape may claim any size.
  void Add(uint64_t size) {
    ++tensors;
    bytes += (std::min)(size, UINT64_MAX - bytes);
  }

  uint64_t tensors = 0;
  uint64_t bytes = 0;
};

struct DataFileSummary {
  std::string location;
  Tally content;
  uint64_t file_bytes = 0;
  std::string problem;  // Why the file has no size, such as "missing"; empty if it has one.
};

struct WeightSummary {
  Tally total;
  std::map<std::string, Tally> by_type;
  std::vector<DataFileSummary> files;
};

struct PortSummary {
  std::string name;
  std::string type;  // Such as "float[batch,3]".
};

struct ModelSummary {
  std::vector<PortSummary> inputs;  // Without those that have an initializer.
  std::vector<PortSummary> outputs;
  // Of the main graph, the functions and their subgraphs.
  uint64_t nodes = 0;
  std::map<std::string, uint64_t> operators;
  WeightSummary weights;  // Of every tensor, in attributes too.
};

// Reads no payload, so the model may come from skip_raw_data, without its external data. Data files
// are looked up beside `model_path`. Nothing in the model makes it fail.
ONNX_LIGHT_ANALYSIS_API ModelSummary Summarize(const ModelProto& model,
                                               const utils::PathRef& model_path);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
