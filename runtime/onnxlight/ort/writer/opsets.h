// The file has one opset for each domain, and it must be one that onnxruntime knows.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "onnxlight/analysis/shapes.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Raises the model's opsets as far as the inlined nodes of `own_opsets` need, and rewrites each
// node that would otherwise mean something else there. Throws where it cannot.
void ShareOneOpset(ir::Model& model,
                   const std::unordered_map<const ir::Node*, int64_t>& own_opsets);

// Imports each domain once, with those that the writer or onnxruntime may add nodes of. Throws for
// a node that is not in the table of operators.
void SettleImports(ir::Model& model);

// Lowers an opset that is newer than onnxruntime's, or throws for a node that needs it. The values
// have their types.
void LimitOpsets(ir::Model& model, const analysis::Shapes& shapes);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
