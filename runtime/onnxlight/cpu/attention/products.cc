#include "onnxlight/cpu/attention/products.h"

#include <algorithm>

#include "onnxlight/cpu/attention/rows.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/halves.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

AttentionProducts::AttentionProducts(RuntimeContext& rt, const Attention& attention, int64_t rows,
                                     bool packs)
    : rt_(rt),
      a_(attention),
      has_few_rows_(rows <= kMostFewRows),
      packs_(packs),
      packed_layout_(packs && a_.multiplies_pairs ? RightMatrix::kPackedPairs
                                                  : RightMatrix::kPacked),
      panel_(PanelWidth()) {}

void AttentionProducts::Load(int64_t matrix, IndexRange keys) {
  count_ = keys.size();
  if (count_ == 0) return;
  keys_ = AsFloats(a_.key, matrix, keys.begin, a_.size, wide_key_memory_);
  values_ = AsFloats(a_.value, matrix, keys.begin, a_.value_size, wide_value_memory_);
  if (!packs_) return;
  packed_keys_ = Packed(KeysFrom(0), a_.size, count_, key_memory_);
  packed_values_ = Packed({values_.data, RightMatrix::kRows, values_.stride}, count_, a_.value_size,
                          value_memory_);
}

void AttentionProducts::Score(int64_t rows, Rows queries, float scale, IndexRange columns,
                              Rows scores) {
  auto [first, end] = columns;
  if (has_few_rows_ && a_.key.column_stride == 1) {
    return ScoreFewRows({rows, scores.data + first, scores.stride,
                         keys_.data + first * keys_.stride, keys_.stride, end - first, a_.size},
                        queries.data, queries.stride, scale);
  }
  RightMatrix keys = KeysFrom(first);
  if (packs_) {
    first -= first % panel_;
    end = std::min(end + (panel_ - end % panel_) % panel_, count_);
    keys = {packed_keys_ + first * DepthOf(a_.size), packed_layout_};
  }
  const Rows left = AsFactor(rows, queries, a_.size);
  Multiply({.m = rows,
            .n = end - first,
            .k = DepthOf(a_.size),
            .a = left.data,
            .a_stride = left.stride,
            .b = keys,
            .c = scores.data + first,
            .c_stride = scores.stride,
            .alpha = scale});
}

void AttentionProducts::Sum(int64_t rows, Rows weights, IndexRange columns, Rows sums) {
  const int64_t size = a_.value_size;
  const float* first_value = values_.data + columns.begin * values_.stride;
  weights.data += columns.begin;
  if (has_few_rows_) {
    return SumFewRows(
        {rows, weights.data, weights.stride, first_value, values_.stride, columns.size(), size},
        sums.data, sums.stride);
  }
  const Rows left = AsFactor(rows, weights, columns.size());
  // Some of the rows of a packed matrix are a packed matrix only within one panel.
  const int64_t step = packs_ ? panel_ : size;
  for (int64_t column = 0; column < size; column += step) {
    const int64_t width = std::min(step, size - column);
    RightMatrix values{first_value, RightMatrix::kRows, values_.stride};
    if (packs_) {
      const float* panel = packed_values_ + column * DepthOf(count_);
      values = {panel + PackedSize(DepthOf(columns.begin), width), packed_layout_};
    }
    Multiply({.m = rows,
              .n = width,
              .k = DepthOf(columns.size()),
              .a = left.data,
              .a_stride = left.stride,
              .b = values,
              .c = sums.data + column,
              .c_stride = sums.stride});
  }
}

float* AttentionProducts::Scratch(Tensor& memory, int64_t floats) {
  if (memory.size() < floats) memory = rt_.Allocate(kFloat, {floats});
  return memory.MutableData<float>();
}

AttentionProducts::Entries AttentionProducts::AsFloats(const Matrices& source, int64_t matrix,
                                                       int64_t first, int64_t size,
                                                       Tensor& memory) {
  const int64_t stride = source.row_stride;
  if (source.storage.type() == kFloat) return {source.At<float>(matrix) + first * stride, stride};
  const Float16* halves = source.At<Float16>(matrix) + first * stride;
  float* floats = Scratch(memory, count_ * size);
  const int64_t at_once = stride == size ? count_ : 1;
  for (int64_t row = 0; row < count_; row += at_once) {
    WidenHalves(halves + row * stride, floats + row * size, at_once * size);
  }
  return {floats, size};
}

RightMatrix AttentionProducts::KeysFrom(int64_t first) const {
  if (a_.key.column_stride != 1)
    return {keys_.data + first, RightMatrix::kRows, a_.key.column_stride};
  return {keys_.data + first * keys_.stride, RightMatrix::kColumns, keys_.stride};
}

const float* AttentionProducts::Packed(const RightMatrix& matrix, int64_t depth, int64_t width,
                                       Tensor& memory) {
  const bool in_pairs = packed_layout_ == RightMatrix::kPackedPairs;
  const float* panels = matrix.data;
  // Compact rows of one panel are the packed form already.
  if (matrix.layout != RightMatrix::kRows || matrix.stride != width || width > panel_ ||
      PackedSize(1, width) != width) {
    float* packed = Scratch(in_pairs ? pair_memory_ : memory, PackedSize(depth, width));
    PackRows(matrix, 0, depth, depth, width, packed);
    panels = packed;
  }
  if (!in_pairs) return panels;
  float* pairs = Scratch(memory, PackedSize(PairCount(depth), width));
  for (int64_t column = 0; column < width; column += panel_) {
    PairRows(panels + column * depth, depth, PackedSize(1, std::min(panel_, width - column)),
             pairs + column * PairCount(depth));
  }
  return pairs;
}

int64_t AttentionProducts::DepthOf(int64_t floats) const {
  return packed_layout_ == RightMatrix::kPackedPairs ? PairCount(floats) : floats;
}

AttentionProducts::Rows AttentionProducts::AsFactor(int64_t rows, Rows floats, int64_t length) {
  if (packed_layout_ != RightMatrix::kPackedPairs) return floats;
  float* pairs = Scratch(pair_memory_, rows * PairCount(length));
  PairNeighbours(floats.data, floats.stride, length, rows, pairs);
  return {pairs, PairCount(length)};
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
