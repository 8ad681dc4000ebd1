#pragma once

#include "onnxlight/analysis/draw/selection.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::drawing {

// Describes the chosen nodes of a graph in Graphviz's language, with the types that it declares.
Drawing ToDot(const GraphProto& graph, const Selection& chosen);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::drawing
