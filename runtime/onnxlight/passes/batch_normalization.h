// A BatchNormalization as a factor and a term for each channel. Internal; the CPU backend uses it.
#pragma once

#include <optional>
#include <vector>

#include "onnxlight/ir/pattern.h"

namespace ONNX_LIGHT_NAMESPACE::passes {

// x * scale + shift.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;
};

// Outside training, and with constant parameters.
ONNX_LIGHT_PASSES_API ir::pattern::Pattern Normalized(const ir::pattern::Pattern& x);
// What it found. Nothing if the parameters differ in length, or a float cannot hold the result.
ONNX_LIGHT_PASSES_API std::optional<Affine> AffineOf(const ir::pattern::Match& match);

}  // namespace ONNX_LIGHT_NAMESPACE::passes
