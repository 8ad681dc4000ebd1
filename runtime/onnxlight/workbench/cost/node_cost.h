// The multiply-adds of one node.
#pragma once

#include <optional>

#include "onnxlight/analysis/shapes.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Nothing for an operator that is not counted. An unknown size where shapes leave the count open.
std::optional<analysis::Size> MultiplyAddsOf(const ir::Node& node, const analysis::Shapes& shapes);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
