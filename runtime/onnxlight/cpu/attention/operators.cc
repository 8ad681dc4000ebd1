// ONNX's Attention.
#include "onnxlight/cpu/attention/operators.h"

#include <algorithm>
#include <limits>
#include <optional>

#include "onnxlight/cpu/attention/attention.h"
#include "onnxlight/cpu/attention/cache.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/kernels/attention/dot_product.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class StandardAttention final : public TunedKernel {
 public:
  StandardAttention(Attributes& attrs, RuntimeContext& rt)
      : multiplies_pairs_(MultipliesPairs(rt)),
        query_heads_(attrs.Int("q_num_heads", 0)),
        key_heads_(attrs.Int("kv_num_heads", 0)),
        keys_before_(ReadWindow(attrs, "left_window_size")),
        keys_after_(ReadWindow(attrs, "right_window_size")),
        softcap_(attrs.Float("softcap", 0)) {
    if (attrs.Bool("is_causal", false)) keys_after_ = 0;
    if (attrs.Has("scale")) scale_ = attrs.Float("scale");
  }

 private:
  enum Input : uint8_t { kQuery, kKey, kValue, kMask, kPastKey, kPastValue, kLengths };
  // More keys than any tensor has, and few enough to add to a position.
  static constexpr int64_t kUnbounded = int64_t{1} << 60;

  static int64_t ReadWindow(Attributes& attrs, const char* name) {
    const int64_t size = attrs.Int(name, -1);
    return size < 0 ? kUnbounded : std::min(size, kUnbounded);
  }

  static View WithHeads(RuntimeContext& rt, int input, int64_t heads) {
    View x = View::Of(rt.InputValue(input));
    if (x.rank() == 3) return ByHeads(rt, x, heads);
    Require(x.rank() == 4 && (heads <= 0 || heads == x.dim(1)), {"a tensor has other heads"});
    return x;
  }

  // The keys or values of all steps, which are an output too.
  Value Present(RuntimeContext& rt, int input) const {
    const View recent = WithHeads(rt, input, key_heads_);
    const int past = input - kKey + kPastKey;
    if (!rt.HasInput(past) && !rt.HasOutput(input)) return recent.ToValue(rt);
    return Appended(rt, rt.HasInput(past) ? &rt.InputValue(past) : nullptr, recent, 2);
  }

  static Tensor MaskAsBias(RuntimeContext& rt, const Tensor& mask) {
    if (mask.type() != kBool) return mask;
    Tensor bias = Convert(rt, mask, kFloat);
    for (float& x : bias.MutableValues<float>()) {
      x = x != 0 ? 0 : -std::numeric_limits<float>::infinity();
    }
    return bias;
  }

  static const int64_t* ReadLengths(RuntimeContext& rt, const Attention& a) {
    if (!rt.HasInput(kLengths)) return nullptr;
    const std::span<const int64_t> lengths = rt.Input(kLengths).Values<int64_t>();
    const auto fits = [&](int64_t length) { return length >= 0 && length <= a.keys; };
    Require(std::ssize(lengths) == a.score_shape[0] && std::ranges::all_of(lengths, fits),
            {"the lengths do not fit the keys"});
    return lengths.data();
  }

  bool TryRun(RuntimeContext& rt) override {
    const DataType type = rt.InputValue(kQuery).element_type();
    if (!IsFloatOrHalf(type) || rt.InputValue(kKey).element_type() != type ||
        rt.InputValue(kValue).element_type() != type ||
        rt.HasInput(kPastKey) != rt.HasInput(kPastValue)) {
      return false;
    }
    const View query = WithHeads(rt, kQuery, query_heads_);
    Value keys = Present(rt, kKey);
    Value values = Present(rt, kValue);
    Attention a = GroupedAttention(rt, query, View::Of(keys), View::Of(values));
    a.scale = static_cast<float>(ScaleOrDefault(scale_, a.size));
    a.softcap = softcap_;
    a.multiplies_pairs = multiplies_pairs_;
    if (rt.HasInput(kMask)) a.AddBias(rt, MaskAsBias(rt, rt.Input(kMask)), a.score_shape);

    const int64_t* lengths = ReadLengths(rt, a);
    const int64_t past = rt.HasInput(kPastKey) ? rt.InputValue(kPastKey).shape()[2] : 0;
    // In such a cache, the queries stand for the last of the filled keys.
    const bool has_static_cache = lengths != nullptr && !rt.HasInput(kPastKey);
    const auto visible = [&](int64_t matrix, int64_t row) {
      const int64_t filled = lengths != nullptr ? lengths[matrix / query.dim(1)] : a.keys;
      const int64_t position = row + (has_static_cache ? filled - a.queries : past);
      return IndexRange{position - keys_before_, std::min(filled, position + keys_after_ + 1)};
    };
    Tensor y;
    bool is_finite = false;
    if (rt.InputValue(kQuery).shape().rank() == 3) {
      is_finite = a.RunMerged(rt, y, visible);
    } else {
      y = rt.Allocate(kFloat, a.result_shape);
      is_finite = a.Run(rt, View(y), visible);
    }
    // A block of queries reads keys and values that are hidden from some of them.
    const bool hides =
        keys_before_ != kUnbounded || keys_after_ != kUnbounded || rt.HasInput(kMask);
    if (!is_finite && hides) return false;
    SetFloatOutput(rt, std::move(y), type);
    rt.SetOutput(kKey, std::move(keys));
    rt.SetOutput(kValue, std::move(values));
    return true;
  }

  bool multiplies_pairs_;
  int64_t query_heads_;
  int64_t key_heads_;
  // How far a query sees, to either side of its own position.
  int64_t keys_before_;
  int64_t keys_after_;
  float softcap_;
  std::optional<float> scale_;
};

}  // namespace

void RegisterAttention(Backend& backend) {
  RegisterFusedAttention(backend);
  RegisterGroupQuery(backend);
  RegisterMultiHead(backend);
  RegisterViewOperators(backend);
  Replace(backend, "Attention", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    if (rt.HasOutput(3)) return Decline(rt, "the scores are asked for");
    attrs.Ignore("qk_matmul_output_mode");  // It is for the scores.
    attrs.Ignore("softmax_precision");      // It is float, as is the product before it.
    return new StandardAttention(attrs, rt);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
