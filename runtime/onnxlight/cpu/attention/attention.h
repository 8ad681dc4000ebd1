// Scaled dot-product attention on views with strides, a block of queries at a time.
#pragma once

#include <cstdint>

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/attention/view.h"
#include "onnxlight/cpu/vector/softmax.h"
#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The members that take a view throw if it does not fit.
struct Attention {
  // The keys that a query may see, alike for all heads of an item. The range is cut to the
  // keys that there are.
  using Visibility = utils::FunctionRef<onnx_kernels::IndexRange(int64_t matrix, int64_t query)>;

  // Each holds float or float16, and has a row for each query or key in its last two axes. Those
  // before them broadcast to the query's.
  Attention(RuntimeContext& rt, const View& query_view, const View& key_view,
            const View& value_view);

  // Of which there may be two. It broadcasts to `shape`, which has as many matrices as the scores,
  // and at least the columns that the queries see.
  void AddBias(RuntimeContext& rt, const Tensor& bias, const Shape& shape);

  // `into` holds floats, and has the shape of the result. They return whether all of it is finite.
  bool Run(RuntimeContext& rt, const View& into, Visibility visible) const;
  bool Run(RuntimeContext& rt, const View& into) const;
  // For a query of [items, heads, queries, size]: gives [items, queries, heads * value size].
  bool RunMerged(RuntimeContext& rt, Tensor& result, Visibility visible) const;

  Shape score_shape;
  Shape result_shape;
  int64_t matrices;
  int64_t queries;
  int64_t keys;
  int64_t size;
  int64_t value_size;
  Matrices query;
  Matrices key;
  Matrices value;

  bool multiplies_pairs = false;  // Of bfloat16, where there are many queries.
  // What becomes of the products, in this order.
  float scale = 1;
  Matrices scales;  // One more factor for each matrix.
  float softcap = 0;
  Matrices mask;  // Where it equals `hides`, a score becomes `hidden_score`.
  bool hides = false;
  float hidden_score = 0;
  Matrices biases[2];
  Matrices sinks;  // For each matrix, a score that takes part in the softmax and has no value.
  // If set, gets the result of the softmax, compact. Each query must then see all keys.
  float* weights = nullptr;
  ZeroRows zero_rows = ZeroRows::kAllHidden;
};

// For views of [items, heads, length, size], where groups of the query's heads share the others'.
Attention GroupedAttention(RuntimeContext& rt, const View& query, const View& key,
                           const View& value);

// From [items, length, heads * size] to [items, heads, length, size]. Throws if it is not that.
View ByHeads(RuntimeContext& rt, const View& x, int64_t heads);

// The attention operators, and the fused nodes "Attention", "View" and "Append".
void RegisterAttention(Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
