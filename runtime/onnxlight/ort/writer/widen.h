// onnxruntime's CPU kernels seldom take 16-bit floats. Such nodes compute in float, between casts.
#pragma once

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// Not those of its subgraphs. A chain of such nodes rounds only at its end.
void WidenNodes(ir::Graph& graph);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
