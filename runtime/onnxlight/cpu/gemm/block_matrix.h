// Weights of 2, 4 or 8 bits, in blocks along k that have a scale and a zero point each.
#pragma once

#include <cstdint>
#include <memory>

#include "onnxlight/cpu/gemm/gemm.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// In panels of PanelWidth() columns, each block after the other. A block has a row of scales, a row
// of zero points unless all are the usual one, and rows of codes in words of 32 bits. A weight is
// (code - zero) * scale.
struct BlockMatrix {
  int64_t blocks() const { return k / block_size; }
  int64_t word_rows() const { return block_size * bits / 32; }
  int64_t block_rows() const { return word_rows() + (has_zeros ? 2 : 1); }
  float usual_zero() const { return static_cast<float>(1 << (bits - 1)); }

  int64_t k = 0;  // Whole blocks.
  int64_t n = 0;
  int64_t block_size = 0;  // A power of two, from 16 on.
  int64_t bits = 0;
  bool has_zeros = false;
  std::shared_ptr<void> panels = {};
};

// The least precision that the left factor may be taken in.
enum class Activations : uint8_t { kFloats, kBytes };

// The product has no b, and of what may follow it only the bias.
void Multiply(core::runtime::RuntimeContext& rt, const BlockMatrix& b, const Product& product,
              Activations activations);
// One of its ways, in which a float becomes one byte or three. Returns false, with the result
// undefined, if the instruction set, the bits or the values do not suit that.
bool MultiplyInIntegers(core::runtime::RuntimeContext& rt, const BlockMatrix& b,
                        const Product& product, Activations activations);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
