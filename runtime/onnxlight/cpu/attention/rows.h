// The vector loops of attention. Each row is that of one query.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A row of scores has room for so many floats after its end, which these may overwrite.
inline constexpr int64_t kScorePadding = 16;

// Up to here, sums across vectors cost less than transposing the keys.
inline constexpr int64_t kMostFewRows = 8;

// Scores for few queries, and keys or values that lie as rows. Each is read once.
struct FewRows {
  int64_t count;
  float* scores;
  int64_t score_stride;
  const float* entries;  // The keys or the values.
  int64_t entry_stride;
  int64_t entry_count;
  int64_t size;
};

void ScoreFewRows(const FewRows& rows, const float* queries, int64_t query_stride, float scale);
// Writes a row of sums for each row of scores.
void SumFewRows(const FewRows& rows, float* sums, int64_t sum_stride);

struct ScoreRow {
  // The scores of the keys that it sees, and what is added to them.
  float* scores;
  int64_t length;
  const float* biases[2];
  // Of its softmax. The peak is minus infinity, and the total 0, where all is hidden.
  float peak;
  float total;
  float factor;
  float* result;
};

void CapScores(float* scores, int64_t length, float cap);
// Adds the biases, leaves exp(score - peak), and sets `peak` and `total`.
void Exponentiate(std::span<ScoreRow> rows);
// Writes each row of `sums`, times its factor, to its result, which it may be. Returns whether all
// is finite.
bool StoreResults(std::span<const ScoreRow> rows, const float* sums, int64_t stride, int64_t size);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
