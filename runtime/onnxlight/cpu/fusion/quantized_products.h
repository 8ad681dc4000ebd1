#pragma once

#include "onnxlight/cpu/fusion/fuse.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Spells out QLinearMatMul, QGemm and DynamicQuantizeMatMul in nodes that FuseDense knows. It
// leaves any other node, and those whose parameters do not suit.
void ExpandQuantizedProduct(ir::Node& node);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
