// Converts whole tensors to and from the floating-point types under 32 bits.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Says what becomes of a value that a float8 type cannot hold, as the attributes of an operator
// such as Cast do.
struct Float8Rules {
  using Rounding = tensors::E8M0Rounding;

  Float8Rules() = default;
  // Reads the attribute `saturate`, and leaves the rounding at its default.
  explicit Float8Rules(Attributes& attrs) : saturate(attrs.Bool("saturate", true)) {}

  bool saturate = true;
  Rounding e8m0_rounding = Rounding::kUp;
};

// Returns whether it is a floating-point type under 32 bits.
inline bool IsSmallFloat(DataType type) { return type != kFloat && Widened(type) == kFloat; }

// Returns a new tensor of floats. `x` must be of such a type.
ONNX_LIGHT_KERNELS_API Tensor DecodeSmallFloats(RuntimeContext& rt, const Tensor& x);
// Returns a new tensor of `type`, which must be such a type, and rounds only once. Strings and
// complex numbers in `x` are an UnsupportedError.
ONNX_LIGHT_KERNELS_API Tensor EncodeSmallFloats(RuntimeContext& rt, const Tensor& x, DataType type,
                                                const Float8Rules& rules = {});

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
