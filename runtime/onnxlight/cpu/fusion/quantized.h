// Quantized values, as the fusions find them.
#pragma once

#include <optional>

#include "onnxlight/cpu/fusion/rewriter.h"
#include "onnxlight/cpu/vector/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The parameters of a whole tensor, as constants: one float, and one zero point of 8 bits.
Pattern OneScale();
Pattern OneZero();
// A constant of 8 bits.
Pattern Bytes();
// A DequantizeLinear that works along one axis at most, and may stay for its other readers.
Pattern Dequantized(const Pattern& codes, const Pattern& scale, const Pattern& zero);
// A QuantizeLinear with a ByteScheme, which is named "y scale" and "y zero".
Pattern Quantization(const Pattern& real);

// If they are OneScale, of a positive size that no code overflows, and OneZero. These take null.
std::optional<ByteScheme> SchemeOf(const ir::Value* scale, const ir::Value* zero);
std::optional<ByteScheme> SchemeAt(const ir::Node& node, size_t scale);
std::optional<ByteScheme> SchemeOfQuantization(const ir::Node* node);
// If a DequantizeLinear makes the value.
std::optional<ByteScheme> SchemeOfDequantized(const ir::Value* real);

// Along which axis of a tensor of weights its outputs lie: the first, or the second of two.
enum class Outputs : uint8_t { kRows, kColumns };
// Whether no input of 8 bits can make a sum with these Bytes pass 32 bits. `zero` may be null.
bool SumsFitInt32(const ir::Value& weights, const ir::Value* zero, Outputs outputs);

struct Quantized {
  // Those of a node that starts with these three, or has them from `first` on.
  explicit Quantized(const ir::Node* node = nullptr, size_t first = 0);

  // Inserts a DequantizeLinear of them, and returns its output. Several scales go along `axis`.
  ir::Value* DequantizedBefore(ir::Node& node, int axis = 1) const;

  ir::Value* codes = nullptr;
  ir::Value* scale = nullptr;
  ir::Value* zero = nullptr;
};

// The steps of FuseQuantizedOperators that have files of their own.
void MoveCodesInsteadOfFloats(Rewriter& rewriter);
void FuseByteTables(Rewriter& rewriter);
// Gives a ByteMap's table to the node before it, if that can take it.
void JoinByteTable(Rewriter& rewriter, ir::Node& map);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
