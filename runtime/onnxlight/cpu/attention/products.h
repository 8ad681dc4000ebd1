// The two products of attention, for blocks of queries that share their keys and values.
#pragma once

#include <cstdint>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/gemm/gemm.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

class AttentionProducts {
 public:
  using IndexRange = onnx_kernels::IndexRange;

  // The rows of a block. Column 0 of its scores is that of the first key that was loaded.
  struct Rows {
    float* data;
    int64_t stride;
  };

  // `rows` is the most that a block has. With `packs`, there are enough blocks to pay for packing.
  AttentionProducts(RuntimeContext& rt, const Attention& attention, int64_t rows, bool packs);

  // Takes these keys of that matrix, and their values.
  void Load(int64_t matrix, IndexRange keys);
  // `columns` count from the first of those, and are not empty. Score may write more of them.
  void Score(int64_t rows, Rows queries, float scale, IndexRange columns, Rows scores);
  // A block of bfloat16 must start at an even column.
  void Sum(int64_t rows, Rows weights, IndexRange columns, Rows sums);

 private:
  // A row for each key.
  struct Entries {
    const float* data = nullptr;
    int64_t stride = 0;
  };

  float* Scratch(Tensor& memory, int64_t floats);
  Entries AsFloats(const Matrices& source, int64_t matrix, int64_t first, int64_t size,
                   Tensor& memory);
  RightMatrix KeysFrom(int64_t first) const;
  const float* Packed(const RightMatrix& matrix, int64_t depth, int64_t width, Tensor& memory);
  int64_t DepthOf(int64_t floats) const;
  Rows AsFactor(int64_t rows, Rows floats, int64_t length);

  RuntimeContext& rt_;
  const Attention& a_;
  bool has_few_rows_;
  bool packs_;
  RightMatrix::Layout packed_layout_;
  int64_t panel_;

  int64_t count_ = 0;
  Entries keys_;
  Entries values_;
  const float* packed_keys_ = nullptr;
  const float* packed_values_ = nullptr;
  Tensor wide_key_memory_, wide_value_memory_, key_memory_, value_memory_, pair_memory_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
