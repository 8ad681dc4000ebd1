// onnxruntime's forms of attention by dot products.
#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

template <size_t kPast>
void SelfAttention(RuleContext& c) {
  const Sizes x = c.Shape(0, 3);
  const Sizes weights = c.Match(1, {x[2], {}});
  const Integers widths = c.Ints("qkv_hidden_sizes");
  c.Require(widths.empty() || widths.size() == 3, {"qkv_hidden_sizes must have 3 entries"});
  const Size width = widths.empty() ? Divided(c, weights[1], 3, "the weights") : widths[2];
  const int64_t heads = c.Int("num_heads");
  Sizes present = c.Match(kPast, {2, x[0], heads, {}, Divided(c, width, heads, "the value")});
  if (!c.HasInput(kPast)) {
    present[3] = x[1];
  } else if (c.Int("past_present_share_buffer", 0) == 0) {
    present[3] = present[3] + x[1];
  }
  c.SetShape(0, {x[0], x[1], width});
  c.SetShape(1, present);
}

// The key (1) or the value (2) as [batch, heads, length, size], wherever it is packed.
Sizes MultiHeadPart(RuleContext& c, size_t input, int64_t heads) {
  while (input > 0 && !c.HasInput(input)) --input;
  const Type& x = c.Input(input);
  if (x.rank() == 5) return {x.size(0), heads, x.size(1), x.size(4)};
  if (x.rank() == 4) return c.Match(input, {{}, heads, {}, {}});
  if (x.rank() != 3 || input == 0) return {x.size(0), heads, {}, {}};
  return {x.size(0), heads, x.size(1), Divided(c, x.size(2), heads, "the key or the value")};
}

// `past_length` is the input that tells how much of a cache of full length is used.
void MultiHead(RuleContext& c, size_t past_key, std::optional<size_t> past_length) {
  const int64_t heads = c.Int("num_heads");
  const Size batch = c.Input(0).size(0);
  const Size queries = c.Input(0).size(1);
  Sizes parts[] = {MultiHeadPart(c, 1, heads), MultiHeadPart(c, 2, heads)};
  c.SetShape(0, {batch, queries, parts[1][3] * heads});
  Size keys = parts[0][2];
  if (c.HasInput(past_key)) {
    keys = keys + (past_length ? c.Scalar(*past_length) : c.Shape(past_key, 4)[2]);
  }
  for (size_t i = 0; i < 2; ++i) {
    Sizes present = c.Match(past_key + i, {batch, heads, {}, parts[i][3]});
    if (!c.HasInput(past_key) || !past_length) present[2] = keys;
    c.SetShape(1 + i, present);
  }
  c.SetElementType(3, c.Input(0).element_type);
  c.SetShape(3, {batch, heads, queries, keys});
}

void MultiHeadAttention(RuleContext& c) {
  if (c.HasInput(8)) return MultiHead(c, 6, 8);
  MultiHead(c, 6, std::nullopt);
}

void DecoderMaskedMultiHeadAttention(RuleContext& c) {
  if (c.Int("past_present_share_buffer", 0) != 0) return MultiHead(c, 5, 7);
  MultiHead(c, 5, std::nullopt);
}

// The result and the two caches. `total` is the length that the caches must at least have.
void GroupedHeads(RuleContext& c, const Size& total) {
  const int64_t heads = c.Int("num_heads");
  const int64_t key_heads = c.Int("kv_num_heads");
  c.Require(heads > 0 && key_heads > 0, {"num_heads and kv_num_heads must be positive"});
  const Sizes query = c.Shape(0, 3);
  const Size size = FloorDiv(query[2], c.HasInput(1) ? heads : Size(key_heads) * 2 + heads);
  c.SetShape(0, {query[0], query[1], c.HasInput(1) ? query[2] : size * heads});
  const bool is_quantized = c.String("k_quant_type", "NONE") != "NONE";
  for (size_t output : {1, 2}) {
    const size_t past = output + 2;
    Sizes present = c.Match(past, {query[0], key_heads, {}, is_quantized ? Size() : size});
    present[2] = c.HasInput(past) ? Max(present[2], total) : total;
    if (!c.HasInput(past) && !is_quantized) c.SetElementType(output, c.Input(0).element_type);
    c.SetShape(output, present);
  }
}

void GroupQueryAttention(RuleContext& c) {
  const Size total = c.Scalar(6);
  GroupedHeads(c, c.Int("sliding_window_cache", 0) == 1 ? 0 : total);
  c.SetShape(3, {c.Input(0).size(0), c.Int("num_heads"), c.Input(0).size(1), total});
}

}  // namespace

void AddMicrosoftAttentionRules(RuleSet rules) {
  rules.Add("Attention", SelfAttention<4>);
  rules.Add("QAttention", SelfAttention<8>);
  rules.Add("MultiHeadAttention", MultiHeadAttention);
  rules.Add("DecoderMaskedMultiHeadAttention", DecoderMaskedMultiHeadAttention);
  rules.Add("GroupQueryAttention", GroupQueryAttention);
  // Its present is its past, changed in place.
  rules.Add("SparseAttention", [](RuleContext& c) { GroupedHeads(c, 0); });
  rules.Add("MRotaryEmbedding RotaryEmbedding", SameAsInput);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
