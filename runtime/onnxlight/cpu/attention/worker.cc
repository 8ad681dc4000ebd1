#include "onnxlight/cpu/attention/worker.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include "onnxlight/cpu/support/halves.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using onnx_kernels::CeilDiv;

constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();
// The scores of so many queries stay in the nearest caches.
constexpr int64_t kMostBlockRows = 64;

int64_t RoundedUp(int64_t count, int64_t unit) { return CeilDiv(count, unit) * unit; }

// How many heads in a row are the same.
int64_t RepeatsOf(const Matrices& x, int head_axis) {
  const SubAxis* last = x.batch.empty() ? nullptr : &x.batch.back();
  return last != nullptr && last->axis == head_axis && last->stride == 0 ? last->size : 1;
}

void HideMasked(const Attention& a, const bool* mask, float* scores, int64_t count) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(mask);
  const uint8_t hides = a.hides ? 1 : 0;
  const float hidden = a.hidden_score;
  if (a.mask.column_stride == 1) {
    for (int64_t j = 0; j < count; ++j) scores[j] = bytes[j] == hides ? hidden : scores[j];
  } else if (*bytes == hides) {
    std::fill_n(scores, count, hidden);
  }
}

}  // namespace

AttentionPlan::AttentionPlan(const Attention& attention, Matrices into,
                             Attention::Visibility visibility)
    : a(attention), result(std::move(into)), visible(visibility) {
  const int head_axis = a.score_shape.rank() - 3;
  if (!a.scales.exists()) {
    group = std::gcd(RepeatsOf(a.key, head_axis), RepeatsOf(a.value, head_axis));
  }
  units = a.matrices / group;
  rows = group * a.queries;
  // Even blocks of whole tiles of the product, which have six rows.
  block_rows = rows <= kMostBlockRows ? rows : RoundedUp(CeilDiv(rows, CeilDiv(rows, 48)), 6);
  blocks = CeilDiv(rows, block_rows);
}

AttentionWorker::AttentionWorker(RuntimeContext& rt, const AttentionPlan& plan, bool shares_keys)
    : rt_(rt),
      plan_(plan),
      a_(plan.a),
      products_(rt, a_, plan.block_rows, plan.blocks > 1),
      works_in_place_(!shares_keys && plan.group == 1 && a_.query.storage.type() == kFloat) {
  const int64_t rows = plan.block_rows;
  const int64_t score_stride = RoundedUp(a_.keys, kScorePadding) + kScorePadding;
  memory_ = rt.Allocate(kFloat, {rows, score_stride + a_.size + a_.value_size});
  scores_ = {memory_.MutableData<float>(), score_stride};
  queries_ = {scores_.data + rows * score_stride, a_.size};
  sums_ = {queries_.data + rows * a_.size, a_.value_size};
}

bool AttentionWorker::Attend(int64_t unit, int64_t first_block, int64_t step) {
  StartUnit(unit);
  products_.Load(first_matrix_, keys_);
  bool is_finite = true;
  for (int64_t block = first_block; block < plan_.blocks; block += step) {
    if (block != first_block) rt_.ThrowIfCancelled();
    StartBlock(block);
    Weigh();
    SumValues();
    is_finite = Finish() && is_finite;
    if (a_.weights != nullptr) ShowWeights();
  }
  return is_finite;
}

void AttentionWorker::AttendShare(int64_t unit, int64_t share, int64_t shares, float* partial) {
  StartUnit(unit);
  keys_ = {keys_.begin + keys_.size() * share / shares,
           keys_.begin + keys_.size() * (share + 1) / shares};
  products_.Load(first_matrix_, keys_);
  StartBlock(0);
  Weigh();
  SumValues();
  for (const ScoreRow& row : rows_) {
    *partial++ = row.peak;
    *partial++ = row.total;
    partial =
        std::copy_n(sums_.data + (&row - rows_.data()) * a_.value_size, a_.value_size, partial);
  }
}

bool AttentionWorker::Merge(int64_t unit, int64_t shares, const float* partials) {
  StartUnit(unit);
  StartBlock(0);
  const int64_t size = a_.value_size;
  const int64_t share_stride = PartialSize(plan_);
  std::fill_n(sums_.data, plan_.rows * size, 0.0F);
  for (int64_t i = 0; i < plan_.rows; ++i) {
    ScoreRow& row = rows_[i];
    const float* first = partials + i * (size + 2);
    for (int64_t share = 0; share < shares; ++share) {
      row.peak = std::max(row.peak, first[share * share_stride]);
    }
    for (int64_t share = 0; share < shares; ++share) {
      const float* partial = first + share * share_stride;
      const float weight = std::exp(partial[0] - row.peak);
      row.total += weight * partial[1];
      for (int64_t j = 0; j < size; ++j) sums_.data[i * size + j] += weight * partial[2 + j];
    }
  }
  SetFactors();
  return StoreResults(rows_, sums_.data, sums_.stride, size);
}

void AttentionWorker::StartUnit(int64_t unit) {
  first_matrix_ = unit * plan_.group;
  members_.clear();
  for (int64_t matrix = first_matrix_; matrix < first_matrix_ + plan_.group; ++matrix) {
    const auto floats_at = [&](const Matrices& x) {
      return x.exists() ? x.At<float>(matrix) : nullptr;
    };
    members_.push_back({.query = a_.query.OffsetOf(matrix),
                        .result = const_cast<float*>(plan_.result.At<float>(matrix)),
                        .mask = a_.mask.exists() ? a_.mask.At<bool>(matrix) : nullptr,
                        .biases = {floats_at(a_.biases[0]), floats_at(a_.biases[1])},
                        .sink = floats_at(a_.sinks)});
  }
  keys_ = {0, a_.keys};
  keys_ = KeysOfQueries(0, a_.queries);
}

onnx_kernels::IndexRange AttentionWorker::VisibleKeys(int64_t query) const {
  const IndexRange range = plan_.visible(first_matrix_, query);
  const int64_t begin = std::clamp(range.begin, keys_.begin, keys_.end);
  return {begin, std::clamp(range.end, begin, keys_.end)};
}

onnx_kernels::IndexRange AttentionWorker::KeysOfQueries(int64_t begin, int64_t end) const {
  IndexRange all = VisibleKeys(begin);
  for (int64_t query = begin + 1; query < end; ++query) {
    const IndexRange range = VisibleKeys(query);
    all = {std::min(all.begin, range.begin), std::max(all.end, range.end)};
  }
  return all;
}

// Column 0 of the scores is that of the first of `keys_`.
void AttentionWorker::StartBlock(int64_t block) {
  first_row_ = block * plan_.block_rows;
  rows_.resize(std::min(plan_.block_rows, plan_.rows - first_row_));
  int64_t query = first_row_ / plan_.group;
  int64_t index = first_row_ % plan_.group;
  IndexRange visible = VisibleKeys(query);
  block_keys_ = visible;
  for (int64_t i = 0; i < std::ssize(rows_); ++i, ++index) {
    if (index == plan_.group) {
      index = 0;
      visible = VisibleKeys(++query);
      block_keys_ = {std::min(block_keys_.begin, visible.begin),
                     std::max(block_keys_.end, visible.end)};
    }
    const Member& member = members_[index];
    const auto bias = [&](int which) -> const float* {
      const float* matrix = member.biases[which];
      if (matrix == nullptr) return nullptr;
      return matrix + query * a_.biases[which].row_stride + visible.begin;
    };
    rows_[i] = {.scores = scores_.data + i * scores_.stride + (visible.begin - keys_.begin),
                .length = visible.size(),
                .biases = {bias(0), bias(1)},
                .peak = kMinusInfinity,
                .total = 0,
                .factor = 1,
                .result = member.result + query * plan_.result.row_stride};
  }
  // Pairs of bfloat16 start at an even column.
  if (a_.multiplies_pairs) block_keys_.begin -= Columns().begin % 2;
  if (works_in_place_) sums_ = {rows_[0].result, plan_.result.row_stride};
}

void AttentionWorker::GatherQueries() {
  const Tensor& storage = a_.query.storage;
  const int64_t stride = a_.query.row_stride;
  if (works_in_place_) {
    queries_ = {const_cast<float*>(storage.Data<float>()) + members_[0].query + first_row_ * stride,
                stride};
    return;
  }
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    const int64_t row = first_row_ + i;
    const int64_t offset = members_[row % plan_.group].query + row / plan_.group * stride;
    if (storage.type() == kFloat) {
      std::copy_n(storage.Data<float>() + offset, a_.size, queries_.data + i * a_.size);
    } else {
      WidenHalves(storage.Data<Float16>() + offset, queries_.data + i * a_.size, a_.size);
    }
  }
}

onnx_kernels::IndexRange AttentionWorker::Columns() const {
  return {block_keys_.begin - keys_.begin, block_keys_.end - keys_.begin};
}

// Leaves the weights, not yet divided by their total, with zeros for what a row does not see.
void AttentionWorker::Weigh() {
  if (block_keys_.size() == 0) return;
  GatherQueries();
  const float scale =
      a_.scales.exists() ? a_.scale * *a_.scales.At<float>(first_matrix_) : a_.scale;
  products_.Score(std::ssize(rows_), queries_, scale, Columns(), scores_);
  for (int64_t i = 0; i < std::ssize(rows_) && (a_.softcap > 0 || a_.mask.exists()); ++i) {
    const ScoreRow& row = rows_[i];
    if (a_.softcap > 0) CapScores(row.scores, row.length, a_.softcap);
    if (!a_.mask.exists()) continue;
    const int64_t first_key = keys_.begin + (row.scores - (scores_.data + i * scores_.stride));
    const bool* mask = members_[(first_row_ + i) % plan_.group].mask +
                       (first_row_ + i) / plan_.group * a_.mask.row_stride;
    HideMasked(a_, mask + first_key * a_.mask.column_stride, row.scores, row.length);
  }
  Exponentiate(rows_);
  float* first = scores_.data + Columns().begin;
  for (const ScoreRow& row : rows_) {
    if (row.length != block_keys_.size()) {
      std::fill(first, row.scores, 0.0F);
      std::fill(row.scores + row.length, first + block_keys_.size(), 0.0F);
    }
    first += scores_.stride;
  }
}

void AttentionWorker::SumValues() {
  if (block_keys_.size() != 0) return products_.Sum(std::ssize(rows_), scores_, Columns(), sums_);
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    std::fill_n(sums_.data + i * sums_.stride, a_.value_size, 0.0F);
  }
}

void AttentionWorker::SetFactors() {
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    ScoreRow& row = rows_[i];
    float total = row.total;
    if (a_.sinks.exists()) {
      total += std::exp(*members_[(first_row_ + i) % plan_.group].sink - row.peak);
    }
    row.factor = 1 / total;
  }
}

// The sums are divided last, which saves a pass over the scores. Where that gives no number, the
// weights are divided first, as the formula has it.
bool AttentionWorker::Finish() {
  SetFactors();
  if (StoreResults(rows_, sums_.data, sums_.stride, a_.value_size)) return true;
  for (ScoreRow& row : rows_) {
    const bool is_zero = (row.total == 0 && a_.zero_rows != ZeroRows::kNone) ||
                         (std::isnan(row.total) && a_.zero_rows == ZeroRows::kAllWithNan);
    for (int64_t j = 0; j < row.length; ++j) {
      row.scores[j] = is_zero ? 0 : row.scores[j] * row.factor;
    }
    row.factor = 1;
  }
  SumValues();
  return StoreResults(rows_, sums_.data, sums_.stride, a_.value_size);
}

void AttentionWorker::ShowWeights() {
  for (int64_t i = 0; i < std::ssize(rows_); ++i) {
    const int64_t matrix = first_matrix_ + (first_row_ + i) % plan_.group;
    const int64_t query = (first_row_ + i) / plan_.group;
    rows_[i].result = a_.weights + (matrix * a_.queries + query) * a_.keys;
    StoreResults({&rows_[i], 1}, rows_[i].scores, 0, a_.keys);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
