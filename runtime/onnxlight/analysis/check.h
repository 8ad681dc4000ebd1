// Finds the faults of a model: in its structure, tensors, operators, attributes, types and shapes.
// docs/checking.md says which are errors and which are warnings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// An error makes the check fail, and a warning does not.
enum class Severity : uint8_t { kWarning, kError };

// One thing that is wrong with a model. Both texts are escaped, so they are safe to print.
struct Fault {
  Severity severity = Severity::kError;
  std::string place;    // Such as `graph "main", node 3 "fc" (Gemm)`, or "model".
  std::string message;  // Such as `input "w" is not defined`.
};

// The settings of CheckModel.
struct CheckOptions {
  // By default an error is what keeps a model from running. With this, it is what ONNX's full check
  // refuses. All other faults are warnings.
  bool strict = false;
  // How many errors, and how many warnings, are listed. Later ones are only counted.
  size_t most_listed = 100;
};

// The result of CheckModel. The counts include the faults that are not listed.
struct CheckReport {
  // Whether the model has no error. It may have warnings.
  bool ok() const { return errors == 0; }

  std::vector<Fault> faults;  // In the order in which they were found.
  size_t errors = 0;
  size_t warnings = 0;
};

// Returns the faults of a model, and does not throw for any of them. Types and shapes are inferred
// only once the structure is sound, so mending one fault may show more. It reads no weights, so the
// model may have external data that is not loaded, or have been parsed with skip_raw_data.
ONNX_LIGHT_ANALYSIS_API CheckReport CheckModel(const ModelProto& model,
                                               const CheckOptions& options = {});

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
