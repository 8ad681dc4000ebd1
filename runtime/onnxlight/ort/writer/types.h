// An .ort file has the type of every value.
#pragma once

#include <vector>

#include "onnxlight/analysis/shapes.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Its inputs, its initializers and what its nodes make, each once.
std::vector<ir::Value*> ValuesOf(const ir::Graph& graph);

// Gives each value its type, or throws. Declared shapes stay, and inferred ones are added only
// where a kernel of onnxruntime asks for them. Returns all that was inferred.
analysis::Shapes DeclareTypes(ir::Model& model);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
