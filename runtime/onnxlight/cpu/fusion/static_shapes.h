#pragma once

#include <cstddef>

#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// In a model whose inputs have fixed sizes, makes constants of the Shape nodes that inference can
// answer, and counts them. Exporters build the masks and paddings of windows from those.
size_t FoldStaticShapes(ir::Model& model);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
