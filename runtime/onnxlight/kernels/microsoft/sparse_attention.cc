// Causal attention in which each block of queries sees only the blocks of keys that a layout lists.
#include <algorithm>
#include <limits>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/microsoft/grouped_heads.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class SparseAttention final : public KernelBase {
 public:
  explicit SparseAttention(Attributes& attrs)
      : heads_(attrs), scale_(ReadScale(attrs)), block_size_(attrs.Int("sparse_block_size")) {
    Require(block_size_ > 0, {"sparse_block_size is ", block_size_, ", and must be positive"});
  }

  void Run(RuntimeContext& rt) override {
    Projections recent = heads_.Read(rt);
    const int64_t total = ReadInt(rt.Input(kTotalLength), "total_sequence_length");
    RequireSize(rt.Input(kLengths), recent.query.dim(0), "key_total_sequence_lengths");
    CacheSteps steps;
    for (const int64_t end : ReadInts(rt.Input(kLengths), "key_total_sequence_lengths")) {
      Require(end > 0 && end <= total,
              {"key_total_sequence_lengths has ", end, ", which is outside [1, ", total, "]"});
      steps.push_back({end - std::min(recent.query.dim(2), end), end});
    }
    heads_.Rotate(rt, kCosines, nullptr, steps, recent);
    const Tensor key = UpdatedCache(rt, &rt.Input(kPastKey), recent.key, steps, total, "past_key");
    const Tensor value =
        UpdatedCache(rt, &rt.Input(kPastValue), recent.value, steps, total, "past_value");

    DotProductAttention attention;
    attention.scale = scale_;
    attention.bias = LayoutsAsBias(rt, steps, recent.query.dim(2), total);
    const auto result =
        attention.Apply(rt, recent.query, key, value, [&](int64_t item, int64_t row) {
          return IndexRange{0, std::min(steps[item].begin + row + 1, steps[item].end)};
        });
    SetOutputAs(rt, 0, MergeHeads(rt, result.y), key.type());
    rt.SetOutput(1, key);
    rt.SetOutput(2, value);
  }

 private:
  enum Input : uint8_t {
    kPastKey = 3,
    kPastValue,
    kStarts,
    kColumns,
    kTotalLength,
    kLengths,
    kCosines
  };

  // The blocks of keys that a block of queries sees. A layout is in compressed sparse rows.
  static std::span<const int32_t> ListedBlocks(RuntimeContext& rt, int64_t head, int64_t block) {
    const Tensor& starts = rt.Input(kStarts);
    const Tensor& columns = rt.Input(kColumns);
    Require(block + 1 < starts.dim(1), {"block_row_indices has no row for block ", block});
    const int64_t layout = head % starts.dim(0);
    const int32_t* range = starts.Data<int32_t>() + layout * starts.dim(1) + block;
    Require(range[0] >= 0 && range[0] <= range[1] && range[1] <= columns.dim(1),
            {"block_row_indices must rise from 0 to at most ", columns.dim(1)});
    const int32_t* listed = columns.Data<int32_t>() + layout * columns.dim(1);
    return {listed + range[0], listed + range[1]};
  }

  Tensor LayoutsAsBias(RuntimeContext& rt, const CacheSteps& steps, int64_t queries,
                       int64_t keys) const {
    RequireRank(rt.Input(kStarts), 2, "block_row_indices");
    RequireRank(rt.Input(kColumns), 2, "block_col_indices");
    Require(rt.Input(kStarts).dim(0) > 0 && rt.Input(kStarts).dim(0) == rt.Input(kColumns).dim(0),
            {"block_row_indices and block_col_indices must have a row for each layout"});
    const int64_t heads = heads_.query_heads();
    Tensor bias = rt.Allocate(kFloat, {std::ssize(steps), heads, queries, keys});
    std::ranges::fill(bias.MutableValues<float>(), std::numeric_limits<float>::lowest());
    for (int64_t row = 0; row * keys < bias.size(); ++row) {
      const IndexRange step = steps[row / queries / heads];
      const int64_t own_block = std::min(step.begin + row % queries, step.end - 1) / block_size_;
      for (const int32_t block : ListedBlocks(rt, row / queries % heads, own_block)) {
        Require(block >= 0, {"block_col_indices has ", block});
        if (block > own_block) continue;
        const int64_t first = block * block_size_;
        std::fill_n(bias.MutableData<float>() + row * keys + first,
                    std::min(block_size_, keys - first), 0.0F);
      }
    }
    return bias;
  }

  GroupedHeads heads_;
  std::optional<float> scale_;
  int64_t block_size_;
};

}  // namespace

void RegisterSparseAttention() {
  Register<SparseAttention>("com.microsoft:SparseAttention", {1, 11, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
