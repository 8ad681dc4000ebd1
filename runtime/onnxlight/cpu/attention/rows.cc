#include "onnxlight/cpu/attention/rows.h"

#include <limits>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/attention/rows.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

static_assert(kLanes <= kScorePadding);
constexpr float kNoScore = -std::numeric_limits<float>::infinity();
// A tile of scores has up to three rows and four keys; one of sums, these rows and four vectors.
constexpr int kMostRows = kRegisters == 32 ? 4 : 3;
// The values of so many keys stay in the nearest cache from one tile to the next.
constexpr int64_t kEntriesAtOnce = 16;

#if HWY_TARGET != HWY_SCALAR
template <class Tag, class Vector>
HWY_INLINE void StoreSumOfBlocks(Tag tag, Vector v, float scale, float* to) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    hn::StoreU(v * hn::Set(tag, scale), tag, to);
  } else {
    const hn::Half<Tag> half;
    StoreSumOfBlocks(half, hn::LowerHalf(half, v) + hn::UpperHalf(half, v), scale, to);
  }
}

HWY_INLINE Floats InterleavedSums(Floats a, Floats b) {
  return hn::InterleaveLower(kFloats, a, b) + hn::InterleaveUpper(kFloats, a, b);
}
#endif

HWY_INLINE void StoreFourSums(const Floats (&v)[4], float scale, float* to) {
#if HWY_TARGET == HWY_SCALAR
  for (int j = 0; j < 4; ++j) to[j] = Sum(v[j]) * scale;
#else
  StoreSumOfBlocks(kFloats,
                   InterleavedSums(InterleavedSums(v[0], v[2]), InterleavedSums(v[1], v[3])), scale,
                   to);
#endif
}

template <int kRows>
HWY_INLINE void ScoreTile(const float* queries, int64_t query_stride, const float* const (&keys)[4],
                          int64_t size, float scale, float* scores, int64_t stride) {
  Floats sums[kRows][4];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) sums[i][0] = sums[i][1] = sums[i][2] = sums[i][3] = Zeros();
  int64_t at = 0;
  // The processor fetches ahead best if each key is read in the order of memory.
  for (; at + 4 * kLanes <= size; at += 4 * kLanes) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 4; ++j) {
      ONNXLIGHT_UNROLLED
      for (int part = 0; part < 4 * kLanes; part += kLanes) {
        const Floats key = Load(keys[j] + at + part);
        ONNXLIGHT_UNROLLED
        for (int i = 0; i < kRows; ++i) {
          sums[i][j] = hn::MulAdd(Load(queries + i * query_stride + at + part), key, sums[i][j]);
        }
      }
    }
  }
  for (; at + kLanes <= size; at += kLanes) {
    Floats query[kRows];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) query[i] = Load(queries + i * query_stride + at);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 4; ++j) {
      const Floats key = Load(keys[j] + at);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows; ++i) sums[i][j] = hn::MulAdd(query[i], key, sums[i][j]);
    }
  }
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) StoreFourSums(sums[i], scale, scores + i * stride);
}

// Heads whose size is no multiple of a vector are rare.
void AddRestOfScores(const FewRows& rows, const float* queries, int64_t query_stride, float scale) {
  const int64_t rest = rows.size % kLanes;
  const int64_t whole = rows.size - rest;
  for (int64_t row = 0; row < rows.count; ++row) {
    const Floats query = LoadFirst(queries + row * query_stride + whole, rest);
    for (int64_t key = 0; key < rows.entry_count; ++key) {
      const Floats entry = LoadFirst(rows.entries + key * rows.entry_stride + whole, rest);
      rows.scores[row * rows.score_stride + key] += Sum(query * entry) * scale;
    }
  }
}

void ScoreFew(const FewRows& rows, const float* queries, int64_t query_stride, float scale) {
  // While later tiles work on the same keys, memory would stand idle.
  constexpr int64_t kKeysAhead = 32;
  const bool fetches_ahead = rows.count > 3 && rows.entry_stride == rows.size;
  for (int64_t key = 0; key < rows.entry_count; key += 4) {
    const float* keys[4];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 4; ++j) {
      keys[j] = rows.entries + std::min(key + j, rows.entry_count - 1) * rows.entry_stride;
    }
    for (int64_t at = 0; fetches_ahead && at < 4 * rows.size; at += 16) {
      Prefetch(reinterpret_cast<uintptr_t>(keys[0]) +
               (kKeysAhead * rows.size + at) * sizeof(float));
    }
    for (int64_t row = 0; row < rows.count; row += 3) {
      const float* query = queries + row * query_stride;
      float* scores = rows.scores + row * rows.score_stride + key;
      if (rows.count - row == 1) {
        ScoreTile<1>(query, query_stride, keys, rows.size, scale, scores, rows.score_stride);
      } else if (rows.count - row == 2) {
        ScoreTile<2>(query, query_stride, keys, rows.size, scale, scores, rows.score_stride);
      } else {
        ScoreTile<3>(query, query_stride, keys, rows.size, scale, scores, rows.score_stride);
      }
    }
  }
  if (rows.size % kLanes != 0) AddRestOfScores(rows, queries, query_stride, scale);
}

// Adds the terms of the entries from `begin` to `end`. One vector may be the last of its row.
template <int kRows, int kVectors>
void SumTile(const FewRows& rows, int64_t row, int64_t column, int64_t begin, int64_t end,
             float* results, int64_t stride) {
  const int64_t count = kVectors == 1 ? rows.size - column : kLanes;
  const float* weights = rows.scores + row * rows.score_stride;
  Floats sums[kRows][kVectors];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) sums[i][j] = Zeros();
  }
  for (int64_t entry = begin; entry < end; ++entry) {
    const float* values = rows.entries + entry * rows.entry_stride + column;
    Floats weight[kRows];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) weight[i] = Splat(weights[i * rows.score_stride + entry]);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      const Floats value = LoadUpTo(values + j * kLanes, count);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows; ++i) sums[i][j] = hn::MulAdd(weight[i], value, sums[i][j]);
    }
  }
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      float* to = results + (row + i) * stride + column + j * kLanes;
      StoreUpTo(LoadUpTo(to, count) + sums[i][j], to, count);
    }
  }
}

void SumFew(const FewRows& rows, float* results, int64_t stride) {
  static constexpr decltype(&SumTile<1, 1>) kTiles[2][4] = {
      {SumTile<1, 1>, SumTile<2, 1>, SumTile<3, 1>, SumTile<kMostRows, 1>},
      {SumTile<1, 4>, SumTile<2, 4>, SumTile<3, 4>, SumTile<kMostRows, 4>}};
  for (int64_t row = 0; row < rows.count; ++row)
    std::fill_n(results + row * stride, rows.size, 0.0F);
  for (int64_t begin = 0; begin < rows.entry_count; begin += kEntriesAtOnce) {
    const int64_t end = std::min(begin + kEntriesAtOnce, rows.entry_count);
    for (int64_t column = 0; column < rows.size;) {
      const bool is_wide = rows.size - column >= 4 * kLanes;
      for (int64_t row = 0; row < rows.count; row += kMostRows) {
        const int64_t count = std::min<int64_t>(rows.count - row, kMostRows);
        kTiles[is_wide ? 1 : 0][count - 1](rows, row, column, begin, end, results, stride);
      }
      column += is_wide ? 4 * kLanes : kLanes;
    }
  }
}

void Cap(float* scores, int64_t length, float cap) {
  for (int64_t i = 0; i < length; i += kLanes) {
    Store(Splat(cap) * Tanh(LoadUpTo(scores + i, length - i) / Splat(cap)), scores + i);
  }
}

// Also hides the rest of the last vector. It may pass over a NaN, which reaches the total anyway.
template <int kBiases>
HWY_INLINE float PeakOfBiased(const ScoreRow& row) {
  float* const scores = row.scores;
  const float* const first = row.biases[0];
  const float* const second = row.biases[1];
  const int64_t length = row.length;
  Floats peak = Splat(kNoScore);
  int64_t i = 0;
  for (; i + kLanes <= length; i += kLanes) {
    Floats score = Load(scores + i);
    if constexpr (kBiases > 0) score = score + Load(first + i);
    if constexpr (kBiases > 1) score = score + Load(second + i);
    if constexpr (kBiases > 0) Store(score, scores + i);
    peak = hn::Max(peak, score);
  }
  if (const int64_t rest = length - i; rest != 0) {
    Floats score = Load(scores + i);
    if constexpr (kBiases > 0) score = score + LoadFirst(first + i, rest);
    if constexpr (kBiases > 1) score = score + LoadFirst(second + i, rest);
    score = hn::IfThenElse(FirstLanes(rest), score, Splat(kNoScore));
    Store(score, scores + i);
    peak = hn::Max(peak, score);
  }
  return hn::GetLane(hn::MaxOfLanes(kFloats, peak));
}

// For x <= 0. Results that are nearly subnormal, and so slow on some processors, are 0.
HWY_INLINE Floats Weight(Floats x) {
  const Floats lowest = Splat(-124.0F);
  const Floats power = x * Splat(kLog2E);
  return hn::IfThenZeroElse(hn::Lt(power, lowest), Exp2InRange(AtLeast(power, lowest)));
}

HWY_INLINE float TotalOfWeights(const ScoreRow& row) {
  constexpr int64_t kPart = 4096;  // A sum of sums keeps the error small in a long row.
  const Floats peak = Splat(row.peak == kNoScore ? 0 : row.peak);
  float* const scores = row.scores;
  const int64_t length = row.length;
  Floats total = Zeros();
  for (int64_t i = 0; i < length;) {
    Floats sum = Zeros();
    for (const int64_t end = std::min(length, i + kPart); i < end; i += kLanes) {
      const Floats weight = Weight(Load(scores + i) - peak);
      Store(weight, scores + i);
      sum = sum + weight;
    }
    total = total + sum;
  }
  return Sum(total);
}

void ExponentiateRows(std::span<ScoreRow> rows) {
  // Each pass ends in a long wait, so it goes over several rows before the next begins.
  const size_t at_once = rows[0].length <= 512 ? 8 : 2;
  for (size_t first = 0; first < rows.size(); first += at_once) {
    const std::span<ScoreRow> some = rows.subspan(first, std::min(at_once, rows.size() - first));
    for (ScoreRow& row : some) {
      if (row.biases[0] == nullptr) {
        row.peak = PeakOfBiased<0>(row);
      } else {
        row.peak = row.biases[1] == nullptr ? PeakOfBiased<1>(row) : PeakOfBiased<2>(row);
      }
    }
    for (ScoreRow& row : some) row.total = TotalOfWeights(row);
  }
}

bool StoreScaled(std::span<const ScoreRow> rows, const float* sums, int64_t stride, int64_t size) {
  Floats zero_or_nan = Zeros();
  for (const ScoreRow& row : rows) {
    const Floats factor = Splat(row.factor);
    Floats own = Zeros();
    for (int64_t i = 0; i < size; i += kLanes) {
      const Floats result = LoadUpTo(sums + i, size - i) * factor;
      StoreUpTo(result, row.result + i, size - i);
      own = hn::MulAdd(result, Zeros(), own);
    }
    zero_or_nan = zero_or_nan + own;
    sums += stride;
  }
  return Sum(zero_or_nan) == 0;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void ScoreFewRows(const FewRows& rows, const float* queries, int64_t query_stride, float scale) {
  ONNXLIGHT_DISPATCH(ScoreFew)(rows, queries, query_stride, scale);
}

void SumFewRows(const FewRows& rows, float* sums, int64_t sum_stride) {
  ONNXLIGHT_DISPATCH(SumFew)(rows, sums, sum_stride);
}

void CapScores(float* scores, int64_t length, float cap) {
  ONNXLIGHT_DISPATCH(Cap)(scores, length, cap);
}

void Exponentiate(std::span<ScoreRow> rows) { ONNXLIGHT_DISPATCH(ExponentiateRows)(rows); }

bool StoreResults(std::span<const ScoreRow> rows, const float* sums, int64_t stride, int64_t size) {
  return ONNXLIGHT_DISPATCH(StoreScaled)(rows, sums, stride, size);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
