// Cuts a part out of a model. Failures are a std::runtime_error.
#pragma once

#include <vector>

#include "onnxlight/ir/ir.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// A model of what lies between values of the main graph, with the functions that it calls. Weights
// are shared. Its inputs are `inputs`, then those of the model's own that it still needs. Training
// info is not carried over. Throws for a value that is listed twice or is of another graph.
ONNX_LIGHT_PASSES_API ir::Model ExtractModel(const ir::Model& model,
                                             const std::vector<ir::Value*>& inputs,
                                             const std::vector<ir::Value*>& outputs);

// A model's inputs and outputs need a type and a rank, which few files declare for inner values.
// This declares them for those of `values` that lack them, with the sizes that inference finds.
// Where it finds no rank, the model is run on made-up inputs with the kernels that are registered,
// and if that fails the rank stays open. Throws if not even the element type is found.
ONNX_LIGHT_PASSES_API void ProbeTypes(ir::Model& model, const std::vector<ir::Value*>& values);

}  // namespace ONNX_LIGHT_NAMESPACE::passes
