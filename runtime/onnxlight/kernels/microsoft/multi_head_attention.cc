#include <array>

#include "onnxlight/kernels/attention/dot_product.h"
#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Entry `index` of the `count` in [batch, length, heads, count, size], with its heads merged.
Tensor Unpack(RuntimeContext& rt, const Tensor& packed, int64_t index, int64_t count,
              const char* what) {
  RequireRank(packed, 5, what);
  Require(packed.dim(3) == count, {what, " packs ", packed.dim(3), " tensors; expected ", count});
  Shape shape = packed.shape();
  shape[3] = 1;
  return Compacted(rt, packed, shape, {StridesOf(packed.shape()), index * shape[4]})
      .Reshaped({shape[0], shape[1], shape[2] * shape[4]});
}

class MultiHeadAttention final : public KernelBase {
 public:
  explicit MultiHeadAttention(Attributes& attrs)
      : heads_(attrs.Int("num_heads")),
        filter_value_(attrs.Float("mask_filter_value", -10000)),
        is_causal_(attrs.Bool("unidirectional", false)) {
    if (const float scale = attrs.Float("scale", 0); scale != 0) options_.scale = scale;
  }

  void Run(RuntimeContext& rt) override {
    Require(!rt.HasInput(kPastLength) && !rt.HasInput(kBeams),
            {"past_sequence_length and cache_indirection are not supported"});
    Require(rt.HasInput(kPastKey) == rt.HasInput(kPastValue),
            {"past_key and past_value come only together"});
    const std::array<Tensor, 3> recent = ReadProjections(rt);
    const Tensor& query = recent[kQuery];
    const Tensor key = AppendedToPast(rt, rt.OptionalInput(kPastKey), recent[kKey], "past_key");
    const Tensor value =
        AppendedToPast(rt, rt.OptionalInput(kPastValue), recent[kValue], "past_value");
    const int64_t keys = key.dim(2);
    const int64_t past = keys - recent[kKey].dim(2);

    DotProductAttention attention = options_;
    attention.bias = ReadScoreBias(rt, {query.dim(0), heads_, query.dim(2), keys});
    if (rt.HasOutput(3)) attention.kept_stage = DotProductAttention::Stage::kMasked;
    const auto result = attention.Apply(rt, query, key, value, [&](int64_t /*item*/, int64_t row) {
      return IndexRange{0, is_causal_ ? past + row + 1 : keys};
    });
    SetOutputAs(rt, 0, MergeHeads(rt, result.y), query.type());
    rt.SetOutput(1, key);
    rt.SetOutput(2, value);
    SetOutputAs(rt, 3, result.scores, query.type());
  }

 private:
  enum Input {
    kQuery,
    kKey,
    kValue,
    kBias,
    kPadding,
    kScoreBias,
    kPastKey,
    kPastValue,
    kPastLength,
    kBeams
  };

  // The query, the key and the value, with their bias and with heads.
  std::array<Tensor, 3> ReadProjections(RuntimeContext& rt) const {
    std::array<Tensor, 3> parts{rt.Input(kQuery)};
    if (!rt.HasInput(kKey)) {
      for (int i = 0; i < 3; ++i) parts[i] = Unpack(rt, rt.Input(kQuery), i, 3, "query");
    } else if (!rt.HasInput(kValue)) {
      for (int i = 0; i < 2; ++i) parts[i + 1] = Unpack(rt, rt.Input(kKey), i, 2, "key");
    } else {
      parts = {rt.Input(kQuery), rt.Input(kKey), rt.Input(kValue)};
    }
    constexpr const char* kNames[] = {"query", "key", "value"};
    int64_t bias_used = 0;
    for (int i = 0; i < 3; ++i) {
      Tensor& part = parts[i];
      // A key or value that comes with heads is from a cache, and has had its bias.
      const bool has_heads = i != kQuery && part.rank() == 4;
      if (!has_heads) RequireRank(part, 3, kNames[i]);
      const int64_t features = has_heads ? part.dim(1) * part.dim(3) : part.dim(2);
      if (rt.HasInput(kBias) && !has_heads) {
        Require(bias_used + features <= rt.Input(kBias).size(), {"bias is too short"});
        Tensor sum = WideCopy(rt, part);
        AddTo(rt, sum, rt.Input(kBias).Part(bias_used, {features}));
        part = Convert(rt, sum, part.type());
      }
      bias_used += features;
      if (!has_heads) part = SplitHeads(rt, part, heads_, kNames[i]);
    }
    if (rt.HasInput(kBias)) RequireShape(rt.Input(kBias), {bias_used}, "bias");
    return parts;
  }

  // `scores` is [batch, heads, queries, keys].
  std::optional<Tensor> ReadScoreBias(RuntimeContext& rt, const Shape& scores) const {
    std::optional<Tensor> padding;
    if (rt.HasInput(kPadding)) padding = PaddingAsBias(rt, rt.Input(kPadding), scores);
    if (!rt.HasInput(kScoreBias)) return padding;
    const Tensor& bias = rt.Input(kScoreBias);
    RequireRank(bias, 4, "attention_bias");
    RequireShape(bias, {bias.dim(0), bias.dim(1), scores[2], scores[3]}, "attention_bias");
    if (!padding) return bias;
    Tensor sum = rt.Zeros(kFloat, BroadcastShapes(bias.shape(), padding->shape()));
    AddTo(rt, sum, bias);
    AddTo(rt, sum, *padding);
    return sum;
  }

  Tensor PaddingAsBias(RuntimeContext& rt, const Tensor& mask, const Shape& scores) const {
    RequireType(mask, kInt32, "key_padding_mask");
    const int64_t batch = scores[0];
    const int64_t keys = scores[3];
    if (mask.rank() == 1) {
      // Both forms start with the count of keys in each item.
      if (mask.size() != 3 * batch + 2) RequireSize(mask, batch, "key_padding_mask");
    } else {
      RequireShape(mask, mask.rank() == 2 ? Shape{batch, keys} : Shape{batch, scores[2], keys},
                   "key_padding_mask");
    }
    Tensor bias = rt.Allocate(kFloat, {batch, 1, mask.rank() == 3 ? scores[2] : 1, keys});
    const auto* in = mask.Data<int32_t>();
    auto* out = bias.MutableData<float>();
    for (int64_t i = 0; i < bias.size(); ++i) {
      const bool is_kept = mask.rank() == 1 ? i % keys < in[i / keys] : in[i] > 0;
      out[i] = is_kept ? 0 : filter_value_;
    }
    return bias;
  }

  DotProductAttention options_;
  int64_t heads_;
  float filter_value_;
  bool is_causal_;
};

}  // namespace

void RegisterMultiHeadAttention() {
  Register<MultiHeadAttention>("com.microsoft:MultiHeadAttention", {1, 10, 4});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
