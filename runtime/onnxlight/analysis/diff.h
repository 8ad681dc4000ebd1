// Compares two models, field by field and tensor by tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// One place where two models differ. Both texts are escaped, so they are safe to print.
struct Difference {
  std::string path;     // Such as `graph.initializer["w"]`.
  std::string message;  // Such as "only in B".
};

// The settings of DiffModels.
struct DiffOptions {
  size_t most_listed = SIZE_MAX;  // Later differences are only counted.
  // Is told how many bytes of the first model's tensors have been compared. If it throws, the
  // comparison ends with that exception.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;
};

// The result of DiffModels. `count` includes those that are not listed, and is 0 for equal models.
struct Differences {
  std::vector<Difference> listed;
  size_t count = 0;
};

// Compares two models, which messages call A and B. Items that have names are matched by name.
// Tensors with the same values are equal, whether these are in raw_data, in a typed field or in
// external data. External tensors that are not loaded are compared by their references.
ONNX_LIGHT_ANALYSIS_API Differences DiffModels(const ModelProto& a, const ModelProto& b,
                                               const DiffOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
