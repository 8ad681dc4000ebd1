#include "onnxlight/kernels/attention/dot_product.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/normalization/rows.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

using Stage = DotProductAttention::Stage;

constexpr int64_t kBlockRows = 32;

template <class T>
class Blocks {
 public:
  Blocks(RuntimeContext& rt, const DotProductAttention& options, const Tensor& query,
         const Tensor& key, const Tensor& value, DotProductAttention::Visibility visible)
      : options_(options),
        visible_(visible),
        query_(Convert(rt, query, kTypeOf<T>)),
        key_(Convert(rt, key, kTypeOf<T>)),
        value_(Convert(rt, value, kTypeOf<T>)),
        heads_(query.dim(1)),
        queries_(query.dim(2)),
        keys_(key.dim(2)),
        key_limit_(keys_),
        scale_(static_cast<T>(ScaleOrDefault(options.scale, query.dim(3)))) {
    if (options.bias) {
      bias_ = Convert(rt, *options.bias, kTypeOf<T>);
      Require(bias_.rank() > 0, {"the attention bias is a scalar"});
      bias_strides_ =
          BroadcastStrides(bias_.shape(), {query.dim(0), heads_, queries_, bias_.dim(-1)});
      key_limit_ = std::min(keys_, bias_.dim(-1));
    }
    if (options.sinks) {
      RequireShape(*options.sinks, {heads_}, "the sinks");
      sinks_ = Convert(rt, *options.sinks, kTypeOf<T>);
    }
  }

  // `head` counts across the batch. `scratch` has room for all keys of the block's rows.
  void Attend(RuntimeContext& rt, int64_t head, IndexRange rows, T* scratch,
              DotProductAttention::Result& result) const {
    const int64_t item = head / heads_;
    const IndexRange span = options_.kept_stage ? IndexRange{0, keys_} : Span(item, rows);
    const int64_t width = span.size();
    if (width == 0) return;
    const int64_t size = query_.dim(3);
    const int64_t value_size = value_.dim(3);
    const int64_t first_row = head * queries_ + rows.begin;
    const int64_t first_key = head / (heads_ / key_.dim(1)) * keys_ + span.begin;
    std::fill_n(scratch, rows.size() * width, T{0});
    const MatrixView<T> keys{key_.Data<T>() + first_key * size, size};
    AddProduct<T>(rt, rows.size(), width, size, {query_.Data<T>() + first_row * size, size},
                  keys.Transposed(), scratch, width);
    for (int64_t i = 0; i < rows.size(); ++i) {
      T* kept =
          options_.kept_stage ? result.scores.MutableData<T>() + (first_row + i) * keys_ : nullptr;
      Weigh(head, rows.begin + i, span, scratch + i * width, kept);
    }
    AddProduct<T>(rt, rows.size(), value_size, width, {scratch, width},
                  {value_.Data<T>() + first_key * value_size, value_size},
                  result.y.MutableData<T>() + first_row * value_size, value_size);
  }

 private:
  static constexpr T kHidden = -std::numeric_limits<T>::infinity();

  static bool AreHidden(const T* scores, int64_t count) {
    return std::all_of(scores, scores + count, [](T score) { return score == kHidden; });
  }

  static IndexRange Within(IndexRange range, IndexRange bounds) {
    const int64_t begin = std::clamp(range.begin, bounds.begin, bounds.end);
    return {begin, std::clamp(range.end, begin, bounds.end)};
  }

  IndexRange Visible(int64_t item, int64_t row) const {
    return Within(visible_(item, row), {0, key_limit_});
  }

  // The keys that any of the rows may attend to.
  IndexRange Span(int64_t item, IndexRange rows) const {
    IndexRange span = Visible(item, rows.begin);
    for (int64_t row = rows.begin + 1; row < rows.end; ++row) {
      const IndexRange visible = Visible(item, row);
      span = {std::min(span.begin, visible.begin), std::max(span.end, visible.end)};
    }
    return span;
  }

  // Turns the products of one query with the keys of `span` into probabilities.
  void Weigh(int64_t head, int64_t row, IndexRange span, T* scores, T* kept) const {
    const int64_t width = span.size();
    const auto keep = [&](Stage stage) {
      if (options_.kept_stage == stage) std::copy_n(scores, width, kept);
    };
    for (int64_t i = 0; i < width; ++i) scores[i] *= scale_;
    keep(Stage::kProduct);
    if (const T cap = options_.softcap; cap > 0) {
      for (int64_t i = 0; i < width; ++i) scores[i] = cap * std::tanh(scores[i] / cap);
    }
    keep(Stage::kCapped);

    const IndexRange visible = Visible(head / heads_, row);
    const int64_t count = visible.size();
    T* shown = scores + (visible.begin - span.begin);
    if (options_.bias) {
      const T* bias = bias_.Data<T>() + head / heads_ * bias_strides_[0] +
                      head % heads_ * bias_strides_[1] + row * bias_strides_[2];
      for (int64_t i = 0; i < count; ++i) shown[i] += bias[visible.begin + i];
      // The bias alone decides that a row is hidden, whatever NaN its padding holds.
      if (AreHidden(bias + visible.begin, count)) std::fill_n(shown, count, kHidden);
    }
    std::fill(scores, shown, kHidden);
    std::fill(shown + count, scores + width, kHidden);
    keep(Stage::kMasked);

    if (AreHidden(shown, count)) {
      std::fill_n(scores, width, T{0});
    } else {
      SoftmaxRow(scores, width, scores, options_.sinks ? sinks_.Data<T>()[head % heads_] : kHidden);
    }
    keep(Stage::kProbabilities);
  }

  const DotProductAttention& options_;
  DotProductAttention::Visibility visible_;
  Tensor query_, key_, value_, bias_, sinks_;
  Shape bias_strides_;
  int64_t heads_, queries_, keys_, key_limit_;
  T scale_;
};

}  // namespace

double ScaleOrDefault(std::optional<float> scale, int64_t size) {
  return scale ? *scale : 1 / std::sqrt(static_cast<double>(std::max<int64_t>(size, 1)));
}

DotProductAttention::Result DotProductAttention::Apply(RuntimeContext& rt, const Tensor& query,
                                                       const Tensor& key, const Tensor& value,
                                                       Visibility visible) const {
  CheckHeads(query, key, value);
  const int64_t queries = query.dim(2);
  const int64_t keys = key.dim(2);
  Result result;
  Dispatch(Reals(), value.type() == kDouble ? kDouble : query.type(), [&]<class T>() {
    const Blocks<T> blocks(rt, *this, query, key, value, visible);
    result.y = rt.Zeros(kTypeOf<T>, {query.dim(0), query.dim(1), queries, value.dim(3)});
    if (kept_stage)
      result.scores = rt.Allocate(kTypeOf<T>, {query.dim(0), query.dim(1), queries, keys});
    if (result.y.empty() && result.scores.empty()) return;
    const int64_t rows = std::min(queries, kBlockRows);
    const int64_t count = CeilDiv(queries, rows);
    const double cost =
        static_cast<double>(rows * keys) * static_cast<double>(query.dim(3) + value.dim(3) + 10);
    rt.ParallelFor(query.dim(0) * query.dim(1) * count, cost, [&](int64_t begin, int64_t end) {
      Tensor scratch = rt.Allocate(kTypeOf<T>, {rows, keys});
      for (int64_t task = begin; task < end; ++task) {
        rt.ThrowIfCancelled();
        const int64_t first = task % count * rows;
        blocks.Attend(rt, task / count, {first, std::min(first + rows, queries)},
                      scratch.MutableData<T>(), result);
      }
    });
  });
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
