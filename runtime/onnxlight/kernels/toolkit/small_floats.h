// Whole tensors to and from the floating-point types under 32 bits.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// What an operator's attributes say about values that a float8 type lacks.
struct Float8Rules {
  using Rounding = tensors::E8M0Rounding;

  Float8Rules() = default;
  // Reads `saturate`.
  explicit Float8Rules(Attributes& attrs) : saturate(attrs.Bool("saturate", true)) {}

  bool saturate = true;
  Rounding e8m0_rounding = Rounding::kUp;
};

inline bool IsSmallFloat(DataType type) { return type != kFloat && Widened(type) == kFloat; }

// From a small float type to float.
ONNX_LIGHT_KERNELS_API Tensor DecodeSmallFloats(RuntimeContext& rt, const Tensor& x);
// From any type of number, rounding once.
ONNX_LIGHT_KERNELS_API Tensor EncodeSmallFloats(RuntimeContext& rt, const Tensor& x, DataType type,
                                                const Float8Rules& rules = {});

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
