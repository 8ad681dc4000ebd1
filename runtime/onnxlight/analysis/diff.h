// Compares two models, field by field and tensor by tensor.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// Both texts are safe to print.
struct Difference {
  std::string path;     // Such as `graph.initializer["w"]`.
  std::string message;  // Such as "only in B".
};

struct DiffOptions {
  size_t most_listed = SIZE_MAX;  // Later differences are only counted.
  // Hears how many bytes of A's tensors are compared. An exception cancels the work.
  std::function<void(uint64_t done, uint64_t total)> progress_callback;
};

struct Differences {
  std::vector<Difference> listed;
  size_t count = 0;
};

// Raw, typed and external storage of the same values count as equal, and named items are matched by
// name. External tensors that are not loaded are compared by their references.
ONNX_LIGHT_ANALYSIS_API Differences DiffModels(const ModelProto& a, const ModelProto& b,
                                               const DiffOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
