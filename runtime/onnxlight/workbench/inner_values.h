// Makes outputs of the values inside a model.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Returns the model with these outputs alone, and without the nodes that they do not need. Each
// name is an input, an initializer or an output of a node of the main graph. The inputs all stay,
// and tensor data is shared. A name that the graph lacks is a utils::BadInputError, which suggests
// what may have been meant.
ONNX_LIGHT_WORKBENCH_API ModelProto WithOutputs(ModelProto model,
                                                const std::vector<std::string>& names);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
