// ReduceMean, whose axes moved from an attribute to an input in opset 18.
#pragma once

#include <vector>

#include "onnxlight/cpu/fusion/rewriter.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Along constant axes.
inline Pattern MeanOf(const Pattern& x) {
  const auto is_old = [](const ir::Node& mean) { return mean.opset() < 18; };
  return Op("ReduceMean", x).Knowing({"axes", "keepdims"}).If(is_old) |
         Op("ReduceMean", x, Constant())
             .Knowing({"keepdims", "noop_with_empty_axes"})
             .If(std::not_fn(is_old));
}

// Of a node that MeanOf has found.
inline std::vector<int64_t> AxesOfMean(const ir::Node& mean) {
  return mean.opset() < 18 ? mean.Ints("axes") : ir::pattern::IntegersIn(mean.input(1));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
