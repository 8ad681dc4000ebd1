// The inner loops of the product of ByteGroups and a BlockMatrix.
#pragma once

#include <cstdint>

#include "onnxlight/cpu/gemm/block_activations.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Some blocks of one panel.
struct BlockRun {
  const float* data;
  int64_t blocks;
  int64_t block_size;
  bool has_zeros;
};

// Adds the product of a run and as many groups as it is long to `totals`, whose rows are as wide as
// a panel.
using AddTile = void (*)(const BlockRun& run, const ByteGroup* groups, float* totals);

struct BlockTiles {
  // These two stream a matrix from memory, for the first row or the first three of the groups.
  AddTile one_row = nullptr;
  AddTile three_rows = nullptr;
  // For all their rows. If there is an `expand`, it reads what that has made of the run, which has
  // the size of 8-bit weights.
  AddTile four_rows = nullptr;
  void (*expand)(const BlockRun& run, float* to) = nullptr;
  int32_t code_shift = 0;  // What they take from each code before they multiply it.
};

// For weights of 4 or 8 bits. All are null where the instruction set multiplies floats faster.
BlockTiles BlockTilesFor(int64_t bits);

// Each row of the result is the sum of `digits` rows of totals, and of the bias if there is one.
struct PanelResult {
  const float* totals;
  int64_t rows;
  int digits;
  int64_t columns;
  const float* bias;
  float* to;
  int64_t stride;
};

void StoreTotals(const PanelResult& result);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
