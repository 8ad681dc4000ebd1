// Whole tensors to and from the floating-point types under 32 bits.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// What an operator's attributes and version say about values that a float8 type lacks.
struct Float8Rules {
  enum class Rounding : uint8_t { kUp, kDown, kNearest };

  Float8Rules() = default;
  // Reads `saturate`.
  Float8Rules(Attributes& attrs, int opset)
      : saturate(attrs.Bool("saturate", true)), fnuz_saturates_infinity(opset >= 24) {}

  bool saturate = true;
  bool fnuz_saturates_infinity = true;
  Rounding e8m0_rounding = Rounding::kUp;
};

inline bool IsSmallFloat(DataType type) { return type != kFloat && Widened(type) == kFloat; }

// From a small float type to float.
ONNX_LIGHT_PROTO_API Tensor DecodeSmallFloats(RuntimeContext& rt, const Tensor& x);
// From any type of number, rounding once.
ONNX_LIGHT_PROTO_API Tensor EncodeSmallFloats(RuntimeContext& rt, const Tensor& x, DataType type,
                                              const Float8Rules& rules = {});

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
