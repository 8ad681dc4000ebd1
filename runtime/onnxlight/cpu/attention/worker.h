// The share of one thread in an attention.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/attention/products.h"
#include "onnxlight/cpu/attention/rows.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The matrices that share their keys and values form a unit, whose rows are those of all their
// queries: the first query of each matrix, then the second.
struct AttentionPlan {
  AttentionPlan(const Attention& attention, Matrices into, Attention::Visibility visibility);

  const Attention& a;
  Matrices result;
  Attention::Visibility visible;
  int64_t group = 1;  // The matrices of a unit.
  int64_t units;
  int64_t rows;
  int64_t block_rows;
  int64_t blocks;
};

class AttentionWorker {
 public:
  // With `shares_keys` it serves AttendShare and Merge, and otherwise Attend.
  AttentionWorker(RuntimeContext& rt, const AttentionPlan& plan, bool shares_keys);

  // Does every `step`th block of a unit. Returns whether the results are finite.
  bool Attend(int64_t unit, int64_t first_block, int64_t step);

  // For a unit of one block, whose keys are shared out: each share leaves PartialSize floats,
  // and those of all shares, side by side, give the results. Merge returns whether these are finite
  // and so final.
  static int64_t PartialSize(const AttentionPlan& plan) {
    return plan.rows * (plan.a.value_size + 2);
  }
  void AttendShare(int64_t unit, int64_t share, int64_t shares, float* partial);
  bool Merge(int64_t unit, int64_t shares, const float* partials);

 private:
  using IndexRange = onnx_kernels::IndexRange;

  // Where one matrix of the unit lies.
  struct Member {
    int64_t query;
    float* result;
    const bool* mask;
    const float* biases[2];
    const float* sink;
  };

  void StartUnit(int64_t unit);
  IndexRange VisibleKeys(int64_t query) const;
  IndexRange KeysOfQueries(int64_t begin, int64_t end) const;

  // These work on one block.
  void StartBlock(int64_t block);
  void GatherQueries();
  IndexRange Columns() const;
  void Weigh();
  void SumValues();
  void SetFactors();
  bool Finish();
  void ShowWeights();

  RuntimeContext& rt_;
  const AttentionPlan& plan_;
  const Attention& a_;
  AttentionProducts products_;
  // The rows of a block. A unit of one matrix of floats has its queries and sums where they belong.
  bool works_in_place_;
  Tensor memory_;
  AttentionProducts::Rows scores_{};
  AttentionProducts::Rows queries_{};
  AttentionProducts::Rows sums_{};

  int64_t first_matrix_ = 0;
  std::vector<Member> members_;
  IndexRange keys_{};  // Those that this worker takes of the unit's.

  int64_t first_row_ = 0;
  std::vector<ScoreRow> rows_;
  IndexRange block_keys_{};  // Those that any row of the block sees.
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
