// Rows of floats as signed bytes, in short groups that have a scale each: the left factor of a
// BlockMatrix in integer arithmetic.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxlight/cpu/gemm/block_matrix.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The same places along k of the rows of one tile. A value is code * scale.
struct ByteGroup {
  static constexpr int kRows = 4;
  static constexpr int kPieceSize = 8;
  static constexpr int kMostSize = 32;
  // So many rows hold one row of floats to its last bits.
  static constexpr int kDigits = 3;

  static int64_t SizeFor(const BlockMatrix& b) {
    return std::min<int64_t>(b.block_size, kMostSize);
  }

  // For 4-bit weights a piece has its even places first, as a word of them has in its low nibbles.
  // No code is -128.
  int8_t codes[kMostSize / kPieceSize][kRows][kPieceSize];
  float scales[kRows];
  float sums[kRows];  // Of the values. They meet the zero points of the weights.
  int32_t
      starts[kRows];  // What an integer sum starts from, so as to take the usual zero point out.
};

struct Quantizing {
  const float* values;
  int64_t length;  // Whole groups.
  int64_t group_size;
  bool splits_nibbles;
  int32_t start_factor;  // Of the sum of a group's codes.
  int row;               // Within the tile.
  // Each digit after the first fills the next row with what those before it have missed.
  int digits;
};

// Returns false for values that no scale serves: not finite, or a whole group near underflow.
bool QuantizeRow(const Quantizing& job, ByteGroup* groups);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
