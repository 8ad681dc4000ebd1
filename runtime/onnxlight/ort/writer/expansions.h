// Operators that onnxruntime has no kernel for, in terms of those that it has.
#pragma once

#include "onnxlight/analysis/shapes.h"
#include "onnxlight/ops/table.h"
#include "onnxlight/ort/writer/steps.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// For those of its own operators that it defines by others, which its schemas do not tell.
bool IsFunctionInOnnxruntime(const ops::Operator& op);

// Replaces a node that has its default attributes and its types, or throws. The new values have no
// types yet, and the new nodes may need expanding too.
void Expand(ir::Node& node, const analysis::Shapes& shapes);

// The parts of Expand. Each returns the results; the first returns null for what it cannot do.
ir::Value* ExpandActivation(Steps& out);
Steps::Values ExpandAttention(Steps& out, int query_rank);  // -1 if it is unknown.
Steps::Values ExpandLikelihoodLoss(Steps& out);
Steps::Values ExpandCrossEntropyLoss(Steps& out);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
