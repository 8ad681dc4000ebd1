#include <algorithm>
#include <cmath>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Attention final : public KernelBase {
 public:
  Attention(Attributes& attrs, int opset)
      : query_heads_(attrs.Int("q_num_heads", 0)),
        key_heads_(attrs.Int("kv_num_heads", 0)),
        keys_before_(ReadWindowSize(attrs, "left_window_size")),
        keys_after_(ReadWindowSize(attrs, "right_window_size")),
        pads_mask_(opset >= 24) {
    if (attrs.Bool("is_causal", false)) keys_after_ = 0;
    if (attrs.Has("scale")) options_.scale = attrs.Float("scale");
    options_.softcap = attrs.Float("softcap", 0);
    const int64_t mode = attrs.Int("qk_matmul_output_mode", 0);
    Require((mode >= 0 && mode <= 3) || attrs.output_count() < 4,
            {"qk_matmul_output_mode is ", mode, "; expected 0 to 3"});
    stage_ = static_cast<DotProductAttention::Stage>(mode);
    attrs.Ignore("softmax_precision");  // It is at least float, with sums in double.
  }

  void Run(RuntimeContext& rt) override {
    Require(rt.HasInput(4) == rt.HasInput(5), {"past_key and past_value come only together"});
    const Tensor query = WithHeads(rt, 0, query_heads_, "Q");
    const Tensor recent = WithHeads(rt, 1, key_heads_, "K");
    const Tensor key = AppendedToPast(rt, rt.OptionalInput(4), recent, "past_key");
    const Tensor value =
        AppendedToPast(rt, rt.OptionalInput(5), WithHeads(rt, 2, key_heads_, "V"), "past_value");
    const int64_t keys = key.dim(2);
    const int64_t past = keys - recent.dim(2);
    const int64_t* lengths = rt.HasInput(6) ? ReadLengths(rt.Input(6), key) : nullptr;
    // In such a cache, the queries stand for the last of the filled keys.
    const bool has_static_cache = rt.HasInput(6) && !rt.HasInput(4);

    DotProductAttention attention = options_;
    if (rt.HasInput(3)) attention.bias = MaskAsBias(rt, rt.Input(3), keys);
    if (rt.HasOutput(3)) attention.kept_stage = stage_;
    const auto result = attention.Apply(rt, query, key, value, [&](int64_t item, int64_t row) {
      const int64_t filled = lengths != nullptr ? lengths[item] : keys;
      const int64_t position = row + (has_static_cache ? filled - query.dim(2) : past);
      return IndexRange{position - keys_before_, std::min(filled, position + keys_after_ + 1)};
    });
    SetOutputAs(rt, 0, rt.Input(0).rank() == 3 ? MergeHeads(rt, result.y) : result.y, query.type());
    rt.SetOutput(1, key);
    rt.SetOutput(2, value);
    SetOutputAs(rt, 3, result.scores, query.type());
  }

 private:
  static int64_t ReadWindowSize(Attributes& attrs, const char* name) {
    // More keys than any tensor has, and few enough to add to a position.
    constexpr int64_t kUnbounded = int64_t{1} << 60;
    const int64_t size = attrs.Int(name, -1);
    Require(size >= -1, {name, " is ", size, "; expected -1 or more"});
    return size < 0 ? kUnbounded : std::min(size, kUnbounded);
  }

  static Tensor WithHeads(RuntimeContext& rt, int index, int64_t heads, const char* what) {
    const Tensor& x = rt.Input(index);
    if (x.rank() == 3) return SplitHeads(rt, x, heads, what);
    RequireRank(x, 4, what);
    Require(heads <= 0 || heads == x.dim(1), {what, " has ", x.dim(1), " heads; expected ", heads});
    return x;
  }

  static const int64_t* ReadLengths(const Tensor& lengths, const Tensor& key) {
    RequireType(lengths, kInt64, "nonpad_kv_seqlen");
    RequireSize(lengths, key.dim(0), "nonpad_kv_seqlen");
    for (const int64_t length : lengths.Values<int64_t>()) {
      Require(length >= 0 && length <= key.dim(2),
              {"nonpad_kv_seqlen has ", length, ", which is outside [0, ", key.dim(2), "]"});
    }
    return lengths.Data<int64_t>();
  }

  Tensor MaskAsBias(RuntimeContext& rt, const Tensor& mask, int64_t keys) const {
    Tensor bias = mask;
    if (mask.type() == kBool) {
      bias = Convert(rt, mask, kFloat);
      for (float& value : bias.MutableValues<float>()) value = value != 0 ? 0 : -INFINITY;
    }
    if (mask.rank() == 0 || (mask.dim(-1) == 1 && !pads_mask_)) {
      return Expanded(rt, bias, BroadcastShapes(mask.shape(), {keys}));
    }
    Require(mask.dim(-1) <= keys, {"attn_mask covers ", mask.dim(-1), " keys; there are ", keys});
    return bias;
  }

  DotProductAttention options_;
  DotProductAttention::Stage stage_;
  int64_t query_heads_;
  int64_t key_heads_;
  // How far a query sees, to either side of its own position.
  int64_t keys_before_;
  int64_t keys_after_;
  bool pads_mask_;  // A mask of one key hides the others, where it was broadcast before.
};

}  // namespace

void RegisterAttention() { Register<Attention>("Attention", {3, 7, 4}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
