// Operators whose list of axes is an attribute in older opsets, and then an input.
#pragma once

#include <vector>

#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// From that input if the node has it, or else from the attribute. Empty if they are not known.
inline std::vector<int64_t> AxesGiven(const ir::Node& node, size_t input = 1) {
  if (node.input(input) == nullptr) return node.Ints("axes");
  return ir::pattern::IntegersIn(node.input(input));
}

// A ReduceMean along constant axes.
inline Pattern MeanOf(const Pattern& x) {
  const auto is_old = [](const ir::Node& mean) { return mean.opset() < 18; };
  return Op("ReduceMean", x).Knowing({"axes", "keepdims"}).If(is_old) |
         Op("ReduceMean", x, Constant())
             .Knowing({"keepdims", "noop_with_empty_axes"})
             .If(std::not_fn(is_old));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
