#include <array>
#include <optional>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"
#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using Four = std::array<int64_t, 4>;

// A tensor of up to four axes as [items, heads, rows, columns].
struct View {
  // `perm` is empty, or transposes it first.
  explicit View(const Shape& shape, const Shape& perm = {}) {
    const int rank = shape.rank();
    Four compact{};
    int64_t stride = 1;
    for (int i = rank; i-- > 0; stride *= shape[i]) compact[i] = stride;
    for (int i = 0; i < rank; ++i) {
      const int64_t axis = perm.empty() ? i : perm[i];
      sizes[4 - rank + i] = shape[axis];
      if (shape[axis] != 1) strides[4 - rank + i] = compact[axis];
    }
  }

  bool has_compact_rows() const { return strides[3] <= 1; }
  // Whether it broadcasts to `to` along the first `axes`.
  bool Fits(const Four& to, int axes) const {
    return std::equal(sizes.begin(), sizes.begin() + axes, to.begin(),
                      [](int64_t a, int64_t b) { return a == b || a == 1; });
  }
  template <class T>
  Matrices<T> Of(T* data) const {
    return {data, strides[0], strides[1], strides[2], strides[3]};
  }

  Four sizes{1, 1, 1, 1};
  Four strides{};
};

// Returns false if the four do not fit together, or lie in a way that the product cannot read.
bool Connect(Attention& a, const View& query, const View& key, const View& value) {
  const auto [items, heads, queries, size] = query.sizes;
  a.items = items;
  a.heads = heads;
  a.queries = queries;
  a.size = size;
  a.keys = key.sizes[2];
  a.value_size = value.sizes[3];
  const Four shared{items, heads / a.group};
  return key.Fits(shared, 2) && value.Fits(shared, 2) && key.sizes[3] == size &&
         value.sizes[2] == a.keys && query.has_compact_rows() && value.has_compact_rows() &&
         (key.strides[2] == 1 || key.strides[3] == 1);
}

// A bias must have an entry for each key.
bool ConnectBias(Attention& a, const Tensor& bias) {
  if (bias.rank() > 4) return false;
  const View view(bias.shape());
  a.bias = view.Of(bias.Data<float>());
  return view.sizes[3] == a.keys && view.Fits({a.items, a.heads, a.queries}, 3);
}

bool ConnectMask(Attention& a, const Tensor& mask) {
  if (mask.rank() > 4 || mask.type() != kBool) return false;
  const View view(mask.shape());
  a.mask = view.Of(mask.Data<bool>());
  return view.Fits({a.items, a.heads, a.queries, a.keys}, 4);
}

// softmax(query * key) * value, with all four transposed as the attributes say.
class FusedAttention final : public TunedKernel {
 public:
  explicit FusedAttention(Attributes& attrs)
      : perms_{attrs.Ints("query_perm"), attrs.Ints("key_perm"), attrs.Ints("value_perm"),
               attrs.Ints("result_perm")},
        swaps_key_(attrs.Bool("swaps_key", false)),
        needs_float_(attrs.Bool("needs_float", false)),
        softmax_axis_(attrs.Int("axis")) {
    for (Shape& perm : perms_) perm = Axes(perm, perm.rank());
    options_.scale = attrs.Float("scale");
    options_.hides = attrs.Bool("hides", false);
    options_.hidden_score = attrs.Float("hidden_score", 0);
    if (attrs.Bool("zeroes_nan", false)) options_.zero_rows = ZeroRows::kAllWithNan;
  }

 private:
  enum Input : uint8_t { kQuery, kKey, kValue, kBias, kMask };
  static constexpr int kResult = 3;

  bool HasFittingRanks(const RuntimeContext& rt, int rank) const {
    if (rank < 2 || rank > 4 || (softmax_axis_ != -1 && softmax_axis_ != rank - 1)) return false;
    for (int i = kQuery; i <= kMask; ++i) {
      const Tensor* x = i < kBias ? &rt.Input(i) : rt.OptionalInput(i);
      if (x != nullptr && (x->empty() || x->rank() > rank || (i < kBias && x->rank() < rank))) {
        return false;
      }
    }
    return std::ranges::all_of(
        perms_, [&](const Shape& perm) { return perm.empty() || perm.rank() == rank; });
  }

  bool TryRun(RuntimeContext& rt) override {
    const DataType type = rt.Input(kQuery).type();
    const int rank = rt.Input(kQuery).rank();
    if (!HasFloatInputs(rt, kMask) || (needs_float_ && type != kFloat) ||
        !HasFittingRanks(rt, rank)) {
      return false;
    }
    const View query(rt.Input(kQuery).shape(), perms_[kQuery]);
    const View value(rt.Input(kValue).shape(), perms_[kValue]);
    View key(rt.Input(kKey).shape(), perms_[kKey]);
    if (!swaps_key_) {
      std::swap(key.sizes[2], key.sizes[3]);
      std::swap(key.strides[2], key.strides[3]);
    }
    Attention a = options_;
    const FloatInput bias(rt, kBias);
    if (!Connect(a, query, key, value) || (rt.HasInput(kBias) && !ConnectBias(a, *bias.tensor())) ||
        (rt.HasInput(kMask) && !ConnectMask(a, rt.Input(kMask)))) {
      return false;
    }

    const Four sizes{a.items, a.heads, a.queries, a.value_size};
    Shape shape = rt.Input(kQuery).shape();
    Shape inverse = shape;
    for (int i = 0; i < rank; ++i) {
      const int64_t axis = perms_[kResult].empty() ? i : perms_[kResult][i];
      shape[i] = sizes[4 - rank + axis];
      inverse[axis] = i;
    }
    const View result(shape, inverse);
    if (!result.has_compact_rows()) return false;
    const FloatInput queries(rt, kQuery);
    const FloatInput keys(rt, kKey);
    const FloatInput values(rt, kValue);
    Tensor y = rt.Allocate(kFloat, shape);
    a.query = query.Of(queries.data());
    a.key = key.Of(keys.data());
    a.value = value.Of(values.data());
    a.result = result.Of(y.MutableData<float>());
    Attend(rt, a);
    SetFloatOutput(rt, std::move(y), type);
    return true;
  }

  std::array<Shape, 4> perms_;
  bool swaps_key_;    // Its last two axes, after its perm.
  bool needs_float_;  // The nodes had casts to that type.
  int64_t softmax_axis_;
  Attention options_;
};

class StandardAttention final : public TunedKernel {
 public:
  explicit StandardAttention(Attributes& attrs)
      : query_heads_(attrs.Int("q_num_heads", 0)),
        key_heads_(attrs.Int("kv_num_heads", 0)),
        is_causal_(attrs.Bool("is_causal", false)) {
    if (attrs.Has("scale")) scale_ = attrs.Float("scale");
  }

 private:
  enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue };

  static bool HasHeads(const Tensor& x, int64_t heads) {
    if (x.empty()) return false;
    if (x.rank() == 3) return heads > 0 && x.dim(2) % heads == 0;
    return x.rank() == 4 && (heads == 0 || heads == x.dim(1));
  }

  static View ViewOf(const Tensor& x, int64_t heads) {
    if (x.rank() == 4) return View(x.shape());
    return View({x.dim(0), x.dim(1), heads, x.dim(2) / heads}, {0, 2, 1, 3});
  }

  // The keys or values of all steps, which are an output too.
  Tensor Present(RuntimeContext& rt, int input, const char* what) const {
    const Tensor& x = rt.Input(input);
    const Tensor* past = rt.OptionalInput(input - kKey + kPastKey);
    if (past == nullptr && !rt.HasOutput(input)) return x;
    return AppendedToPast(rt, past, x.rank() == 3 ? SplitHeads(rt, x, key_heads_, what) : x, what);
  }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& q = rt.Input(kQuery);
    if (!HasFloatInputs(rt, kMask) || rt.HasInput(kPastKey) != rt.HasInput(kPastValue) ||
        !HasHeads(q, query_heads_) || !HasHeads(rt.Input(kKey), key_heads_) ||
        !HasHeads(rt.Input(kValue), key_heads_)) {
      return false;
    }
    const Tensor k = Present(rt, kKey, "past_key");
    const Tensor v = Present(rt, kValue, "past_value");
    const View query = ViewOf(q, query_heads_);
    const View key = ViewOf(k, key_heads_);
    const View value = ViewOf(v, key_heads_);
    Attention a{.group = query.sizes[1] / key.sizes[1], .zero_rows = ZeroRows::kAllHidden};
    if (query.sizes[1] % key.sizes[1] != 0 || key.sizes[0] != query.sizes[0] ||
        !std::equal(key.sizes.begin(), key.sizes.begin() + 2, value.sizes.begin()) ||
        !Connect(a, query, key, value)) {
      return false;
    }
    a.scale = static_cast<float>(ScaleOrDefault(scale_, a.size));
    if (is_causal_) a.past = a.keys - rt.Input(kKey).dim(-2);
    Tensor bias;
    if (const Tensor* mask = rt.OptionalInput(kMask)) {
      if (mask->rank() == 0 || (mask->type() != kBool && mask->type() != q.type())) return false;
      bias = Convert(rt, *mask, kFloat);
      if (mask->type() == kBool) {
        for (float& x : bias.MutableValues<float>()) x = x != 0 ? 0 : -Activation::kInfinity;
      }
      if (!ConnectBias(a, bias)) return false;
    }

    const FloatInput queries(rt, &q);
    const FloatInput keys(rt, &k);
    const FloatInput values(rt, &v);
    Tensor y =
        rt.Allocate(kFloat, q.rank() == 4 ? Shape{a.items, a.heads, a.queries, a.value_size}
                                          : Shape{a.items, a.queries, a.heads * a.value_size});
    a.query = query.Of(queries.data());
    a.key = key.Of(keys.data());
    a.value = value.Of(values.data());
    a.result = ViewOf(y, a.heads).Of(y.MutableData<float>());
    Attend(rt, a);
    // A block of queries reads keys and values that are hidden from some of them.
    if ((is_causal_ || rt.HasInput(kMask)) && !AreFinite(y.Data<float>(), y.size())) return false;
    SetFloatOutput(rt, std::move(y), q.type());
    rt.SetOutput(kKey, k);
    rt.SetOutput(kValue, v);
    return true;
  }

  int64_t query_heads_;
  int64_t key_heads_;
  bool is_causal_;
  std::optional<float> scale_;
};

}  // namespace

void RegisterAttention(Backend& backend) {
  RegisterFused(backend, "Attention", Make<FusedAttention>);
  Replace(backend, "Attention", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    if (rt.HasInput(6)) return Decline(rt, "the keys have lengths");
    if (rt.HasOutput(3)) return Decline(rt, "the scores are asked for");
    if (attrs.Float("softcap", 0) != 0) return Decline(rt, "the scores are capped");
    if (attrs.Int("left_window_size", -1) != -1 || attrs.Int("right_window_size", -1) != -1) {
      return Decline(rt, "it has a window");
    }
    attrs.Ignore("qk_matmul_output_mode");  // It is for the scores.
    attrs.Ignore("softmax_precision");      // It is float, as is the product before it.
    return new StandardAttention(attrs);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
