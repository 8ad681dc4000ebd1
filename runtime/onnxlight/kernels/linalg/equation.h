// The equation of an Einsum.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A label stands for an axis. Letters have the first labels, in the order of their codes, and the
// axes of the ellipsis have those after them, from its last axis to its first.
inline constexpr int kLetterCount = 52;

struct Subscripts {
  // The label of each axis, if the ellipsis stands for that many.
  Shape Labels(int ellipsis_rank) const;

  Shape letters;
  std::optional<int> ellipsis;  // The number of letters before it.
};

struct Equation {
  // Throws if the text is no valid equation.
  explicit Equation(std::string_view text);

  std::vector<Subscripts> inputs;
  Subscripts output;
};

// For errors.
std::string NameOfLabel(int64_t label);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
