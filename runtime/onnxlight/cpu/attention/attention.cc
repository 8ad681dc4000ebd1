#include "onnxlight/cpu/attention/attention.h"

#include <algorithm>
#include <atomic>
#include <numeric>

#include "onnxlight/cpu/attention/worker.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using onnx_kernels::IndexRange;
using onnx_kernels::Require;

Shape WithMatrixShape(Shape shape, int64_t rows, int64_t columns) {
  shape[shape.rank() - 2] = rows;
  shape[shape.rank() - 1] = columns;
  return shape;
}

// For ParallelFor. Reading the keys and values costs as much as a few more rows.
double CostOfUnit(const AttentionPlan& plan) {
  const Attention& a = plan.a;
  return static_cast<double>(plan.rows + 8) * static_cast<double>(a.keys) *
         (static_cast<double>(a.size + a.value_size) / 8 + 2);
}

// Into how many parts each unit must go for the threads to get as much each.
int64_t PartsOfUnit(const AttentionPlan& plan, int64_t threads) {
  return plan.units > 4 * threads ? 1 : threads / std::gcd(plan.units, threads);
}

// Threads take turns with the blocks of a unit, since later ones may see more keys.
bool AttendByBlocks(RuntimeContext& rt, const AttentionPlan& plan) {
  const int64_t parts = std::min(PartsOfUnit(plan, rt.num_threads()), plan.blocks);
  std::atomic<bool> is_finite = true;
  rt.ParallelFor(plan.units * parts, CostOfUnit(plan) / static_cast<double>(parts),
                 [&](int64_t begin, int64_t end) {
                   AttentionWorker worker(rt, plan, false);
                   for (int64_t task = begin; task < end; ++task) {
                     if (task != begin) rt.ThrowIfCancelled();
                     if (!worker.Attend(task / parts, task % parts, parts)) is_finite = false;
                   }
                 });
  return is_finite;
}

// A token has too few rows for that, so they share the keys. False leaves all still to do.
bool AttendByShares(RuntimeContext& rt, const AttentionPlan& plan) {
  constexpr int64_t kLeastKeysOfShare = 64;
  const int64_t shares =
      std::min(PartsOfUnit(plan, rt.num_threads()), plan.a.keys / kLeastKeysOfShare);
  if (shares < 2 || plan.blocks > 1 || plan.a.weights != nullptr) return false;
  const int64_t size = AttentionWorker::PartialSize(plan);
  Tensor memory = rt.Allocate(kFloat, {plan.units, shares, size});
  float* partials = memory.MutableData<float>();
  rt.ParallelFor(plan.units * shares, CostOfUnit(plan) / static_cast<double>(shares),
                 [&](int64_t begin, int64_t end) {
                   AttentionWorker worker(rt, plan, true);
                   for (int64_t task = begin; task < end; ++task) {
                     worker.AttendShare(task / shares, task % shares, shares,
                                        partials + task * size);
                   }
                 });
  AttentionWorker worker(rt, plan, true);
  for (int64_t unit = 0; unit < plan.units; ++unit) {
    if (!worker.Merge(unit, shares, partials + unit * shares * size)) return false;
  }
  return true;
}

}  // namespace

Attention::Attention(RuntimeContext& rt, const View& query_view, const View& key_view,
                     const View& value_view)
    : queries(query_view.dim(-2)),
      keys(key_view.dim(-2)),
      size(query_view.dim(-1)),
      value_size(value_view.dim(-1)) {
  Require(key_view.dim(-1) == size && value_view.dim(-2) == keys,
          {"the query, the key and the value do not fit together"});
  const Shape& shape = query_view.shape();
  score_shape = WithMatrixShape(shape, queries, keys);
  result_shape = WithMatrixShape(shape, queries, value_size);
  matrices = shape.Product(0, shape.rank() - 2);
  query = query_view.AsMatrices(rt);
  key = key_view.Expanded(WithMatrixShape(shape, keys, size)).AsMatrices(rt, View::kMayTranspose);
  value = value_view.Expanded(WithMatrixShape(shape, keys, value_size)).AsMatrices(rt);
}

void Attention::AddBias(RuntimeContext& rt, const Tensor& bias, const Shape& shape) {
  Require(bias.rank() > 0 && bias.dim(-1) == shape.back() && IsFloatOrHalf(bias.type()),
          {"a bias has no float for each key"});
  const FloatInput wide(rt, &bias);
  biases[biases[0].exists() ? 1 : 0] = View(*wide.tensor()).Expanded(shape).AsMatrices(rt);
}

bool Attention::Run(RuntimeContext& rt, const View& into, Visibility visible) const {
  const AttentionPlan plan(*this, into.AsMatrices(rt), visible);
  return AttendByShares(rt, plan) || AttendByBlocks(rt, plan);
}

bool Attention::Run(RuntimeContext& rt, const View& into) const {
  return Run(rt, into, [&](int64_t /*matrix*/, int64_t /*query*/) { return IndexRange{0, keys}; });
}

bool Attention::RunMerged(RuntimeContext& rt, Tensor& result, Visibility visible) const {
  const int64_t heads = result_shape[1];
  result = rt.Allocate(kFloat, {result_shape[0], queries, heads * value_size});
  return Run(rt, ByHeads(rt, View(result), heads), visible);
}

Attention GroupedAttention(RuntimeContext& rt, const View& query, const View& key,
                           const View& value) {
  Require(key.rank() == 4 && value.rank() == 4 && key.dim(0) == query.dim(0) &&
              value.dim(0) == query.dim(0) && value.dim(1) == key.dim(1) &&
              query.dim(1) % key.dim(1) == 0,
          {"the heads of the query, the key and the value do not fit together"});
  const int64_t group = query.dim(1) / key.dim(1);
  return {rt, query, key.Repeated(1, group), value.Repeated(1, group)};
}

View ByHeads(RuntimeContext& rt, const View& x, int64_t heads) {
  Require(x.rank() == 3 && heads > 0, {"a tensor does not split into heads"});
  return x.Reshaped(rt, {x.dim(0), x.dim(1), heads, x.dim(2) / heads}).Transposed({0, 2, 1, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
