// Sums and products of two quantized tensors, from codes to codes.
#pragma once

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/vector/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The attribute that holds the ByteScheme of the second input. A difference negates its scale.
inline constexpr char kSecondSchemeAttribute[] = "second_scheme";
// Whether the result's zero point is added before rounding, as in QLinearAdd and QLinearMul, where
// QuantizeLinear adds it after. They then break ties differently.
inline constexpr char kRoundsLastAttribute[] = "rounds_last";

// For unsigned codes: a * a_term + (b * b_term + offset), or (a - a_term) * (b - b_term) * factor
// + offset.
struct ByteFormula {
  float a_term;
  float b_term;
  float factor;
  float offset;
  uint8_t a_flip;
  uint8_t b_flip;
  CodeRange range;
};

// The fused "ByteAdd" and "ByteMul".
void RegisterByteArithmetic(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
