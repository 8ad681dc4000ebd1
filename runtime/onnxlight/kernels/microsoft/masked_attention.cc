#include "onnxlight/kernels/microsoft/masked_attention.h"

#include <algorithm>
#include <limits>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// How many keys a causal query sees. In onnxruntime the last sees all, even if there are more new
// keys than queries.
int64_t KeysUpTo(int64_t query, const Shape& scores, int64_t past) {
  return query + 1 == scores[2] ? scores[3] : std::min(past + query + 1, scores[3]);
}

// Gives the keys after each query the lowest float, where `padding` may have given them another.
Tensor WithFutureHidden(RuntimeContext& rt, const Tensor& padding, const Shape& scores,
                        int64_t past) {
  const int64_t queries = scores[2];
  const int64_t keys = scores[3];
  Tensor bias = WideCopy(rt, Expanded(rt, padding, {scores[0], 1, queries, keys}));
  for (int64_t row = 0; row * keys < bias.size(); ++row) {
    float* first = bias.MutableData<float>() + row * keys;
    std::fill(first + KeysUpTo(row % queries, scores, past), first + keys,
              std::numeric_limits<float>::lowest());
  }
  return bias;
}

Tensor SumOfBiases(RuntimeContext& rt, const Tensor& a, const Tensor& b) {
  Tensor sum = rt.Zeros(kFloat, BroadcastShapes(a.shape(), b.shape()));
  AddTo(rt, sum, a);
  AddTo(rt, sum, b);
  return sum;
}

}  // namespace

MaskedAttention::MaskedAttention(Attributes& attrs)
    : heads_(attrs.Int("num_heads")),
      scale_(ReadScale(attrs)),
      filter_value_(attrs.Float("mask_filter_value", -10000)),
      is_causal_(IsSwitchedOn(attrs, "unidirectional")) {}

Tensor MaskedAttention::MaskAsBias(RuntimeContext& rt, const Tensor& mask,
                                   const Shape& scores) const {
  RequireType(mask, kInt32, "the mask");
  const int64_t batch = scores[0];
  const int64_t keys = scores[3];
  // A list starts with where the keys of each item end. At twice the length, their starts follow.
  const bool is_list = mask.rank() == 1;
  const bool has_starts = is_list && mask.size() == 2 * batch;
  if (is_list) {
    if (!has_starts && mask.size() != 3 * batch + 2) RequireSize(mask, batch, "the mask");
  } else if (mask.rank() == 2) {
    RequireShape(mask, {batch, keys}, "the mask");
  } else {
    RequireShape(mask, {batch, scores[2], keys}, "the mask");
  }
  Tensor bias = rt.Allocate(kFloat, {batch, 1, mask.rank() == 3 ? scores[2] : 1, keys});
  const auto* in = mask.Data<int32_t>();
  const auto is_kept = [&](int64_t index) {
    if (!is_list) return in[index] > 0;
    const int64_t item = index / keys;
    return index % keys < in[item] && (!has_starts || index % keys >= in[batch + item]);
  };
  auto* out = bias.MutableData<float>();
  for (int64_t i = 0; i < bias.size(); ++i) out[i] = is_kept(i) ? 0 : filter_value_;
  return bias;
}

IndexRange MaskedAttention::Masking::KeysOf(int64_t query) const {
  return {0, skips_future ? KeysUpTo(query, scores, past) : scores[3]};
}

MaskedAttention::Masking MaskedAttention::MaskingOf(RuntimeContext& rt, const Shape& scores,
                                                    int64_t past, const Tensor* mask,
                                                    bool keeps_scores) const {
  Masking masking{scores, past, std::nullopt, is_causal_ && scores[2] > 1};
  // One entry for all the keys of an item shifts them alike, and so stands for no mask.
  const bool is_uniform = mask != nullptr && mask->rank() == 2 && mask->dim(1) == 1;
  if (mask != nullptr && !is_uniform) masking.bias = MaskAsBias(rt, *mask, scores);
  // onnxruntime hides the future by a finite score, which shows in the scores, and in a row that
  // the mask hides as deeply.
  if (masking.skips_future && (masking.bias || keeps_scores)) {
    masking.bias = WithFutureHidden(rt, masking.bias.value_or(rt.Zeros(kFloat, {})), scores, past);
    masking.skips_future = false;
  }
  return masking;
}

DotProductAttention::Result MaskedAttention::Apply(RuntimeContext& rt, const Operands& in) const {
  const int64_t keys = in.key.dim(2);
  const Shape scores{in.query.dim(0), heads_, in.query.dim(2), keys};
  const Masking masking = MaskingOf(rt, scores, in.past, in.mask, in.keeps_scores);
  DotProductAttention attention;
  attention.scale = scale_;
  attention.bias = masking.bias;
  if (in.keeps_scores) attention.kept_stage = DotProductAttention::Stage::kMasked;
  if (in.bias != nullptr) {
    RequireRank(*in.bias, 4, "attention_bias");
    RequireShape(*in.bias, {in.bias->dim(0), in.bias->dim(1), scores[2], keys}, "attention_bias");
    attention.bias = attention.bias ? SumOfBiases(rt, *in.bias, *attention.bias) : *in.bias;
  }
  auto result = attention.Apply(rt, in.query, in.key, in.value,
                                [&](int64_t /*item*/, int64_t row) { return masking.KeysOf(row); });
  result.y = MergeHeads(rt, result.y);
  return result;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
