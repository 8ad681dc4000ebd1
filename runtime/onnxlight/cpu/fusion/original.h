// The nodes that a fused node stands for, as its attribute kOriginalAttribute holds them.
#pragma once

#include <string>
#include <vector>

#include "onnxlight/ir/graph.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

struct Original {
  std::vector<ir::Node*> nodes;  // In order.
  std::string function;          // A serialized FunctionProto.
};

// The nodes that make the outputs of `last` from `inputs`, of which some may be null. A value
// on their way may be one more output.
Original OriginalBetween(const std::vector<ir::Value*>& inputs, ir::Node& last,
                         const ir::Value* extra_output = nullptr);

// For a fused node that now gets float where it got float16: gives its constants that type too.
void WidenOriginal(ir::Node& fused);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
