// Takes a part out of a model, by the names of the values at its edges.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Returns the part between the named values, as passes::ExtractModel does. It first declares the
// types of those values in `model`. With no output names, the part has the model's own outputs.
// Throws for a name that the main graph lacks.
ONNX_LIGHT_WORKBENCH_API ir::Model Cut(ir::Model& model,
                                       const std::vector<std::string>& input_names,
                                       const std::vector<std::string>& output_names);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
