// Sizes for the axes that a model's inputs leave open.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// The sizes that a caller chooses.
struct InputSizes {
  // By the name of a dimension, such as "batch".
  std::map<std::string, int64_t> dims = {};
  // By the name of an input. An entry of -1 leaves that axis open.
  std::map<std::string, std::vector<int64_t>> shapes = {};
};

// Writes the sizes into the declarations of the graph's inputs, and changes nothing else. A shape
// also gives its sizes to the axes of the same names in other inputs, unless `dims` has them.
// Throws utils::BadInputError for a name that no input has, and for a shape that contradicts its
// declaration; the graph may then have some of the sizes.
ONNX_LIGHT_ANALYSIS_API void SetInputSizes(GraphProto& graph, const InputSizes& sizes);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
