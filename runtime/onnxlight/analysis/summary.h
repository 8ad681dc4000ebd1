// What a model consists of, in counts and sizes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// A number of tensors, and the size of their data.
struct Tally {
  // Counts one tensor. The sum stops at the largest number, since a shape may claim any size.
  void Add(uint64_t size) {
    ++tensors;
    bytes += (std::min)(size, UINT64_MAX - bytes);
  }

  uint64_t tensors = 0;
  uint64_t bytes = 0;
};

// One file of external data: the tensors that refer to it, and its size on the disk.
struct DataFileSummary {
  std::string location;
  Tally content;
  uint64_t file_bytes = 0;
  std::string problem;  // Why the file has no size, such as "missing"; empty if it has one.
};

// The tensors of a model: in all, by the name of their element type, and by data file.
struct WeightSummary {
  Tally total;
  std::map<std::string, Tally> by_type;
  std::vector<DataFileSummary> files;
};

// An input or an output of a model, with its declared type.
struct PortSummary {
  std::string name;
  std::string type;  // Such as "float[batch,3]".
};

// The result of Summarize. Names are as the model has them, so pass them through utils::Printable
// before they reach a terminal.
struct ModelSummary {
  std::vector<PortSummary> inputs;  // Without those that have an initializer.
  std::vector<PortSummary> outputs;
  // These count the nodes of the main graph, of the functions and of their subgraphs.
  uint64_t nodes = 0;
  std::map<std::string, uint64_t> operators;
  WeightSummary weights;  // Of every tensor, in attributes too.
};

// Reads no tensor data, so the model may have been parsed with skip_raw_data, and without its
// external data. Data files are looked up beside `model_path`. No model makes it fail.
ONNX_LIGHT_ANALYSIS_API ModelSummary Summarize(const ModelProto& model,
                                               const utils::PathRef& model_path);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
