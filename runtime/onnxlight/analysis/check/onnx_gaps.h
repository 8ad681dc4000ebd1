#pragma once

#include "onnxlight/analysis/shapes/rule.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// Whether ONNX's inference gives up before it has looked at how the node's inputs fit together.
bool IsSkippedByOnnx(const ir::Node& node);

// Makes what our rule has found out about a node's outputs what ONNX's rule finds, which is mostly
// less. The strict check then holds declarations to the same shapes as ONNX does.
void AdjustToOnnx(RuleContext& c);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
