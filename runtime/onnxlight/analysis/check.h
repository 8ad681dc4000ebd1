// Finds the faults of a model: in its structure, tensors, operators, attributes, types and shapes.
// docs/checking.md says which are errors and which are warnings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

enum class Severity : uint8_t { kWarning, kError };

// Both texts are safe to print.
struct Fault {
  Severity severity = Severity::kError;
  std::string place;    // Such as `graph "main", node 3 "fc" (Gemm)`, or "model".
  std::string message;  // Such as `input "w" is not defined`.
};

struct CheckOptions {
  // Errors are what ONNX's full check refuses, and not what keeps a model from running.
  bool strict = false;
  // Of each severity. Later faults are only counted.
  size_t most_listed = 100;
};

struct CheckReport {
  bool ok() const { return errors == 0; }

  std::vector<Fault> faults;  // In the order in which they were found.
  size_t errors = 0;
  size_t warnings = 0;
};

// A fault is never an exception. Types and shapes are inferred once the structure is sound, so
// mending one fault may show more. It reads no weights, and takes external tensors that are not
// loaded, and those of skip_raw_data.
ONNX_LIGHT_ANALYSIS_API CheckReport CheckModel(const ModelProto& model,
                                               const CheckOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
