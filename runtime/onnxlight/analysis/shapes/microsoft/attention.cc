// onnxruntime's forms of attention.
#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft {
namespace {

// A projection as [batch, heads, tokens, size]. It comes so, as [batch, tokens, heads * size], or
// packed with others as [batch, tokens, heads, count, size].
Sizes ByHeads(RuleContext& c, size_t input, int64_t heads) {
  const Type& x = c.Input(input);
  if (x.rank() == 3) return {x.size(0), heads, x.size(1), Divided(c, x.size(2), heads, "an input")};
  if (x.rank() == 5) return {x.size(0), heads, x.size(1), x.size(4)};
  return c.Shape(input, 4);
}

void MultiHeadAttention(RuleContext& c) {
  const int64_t heads = c.Int("num_heads");
  const size_t key_input = c.HasInput(1) ? 1 : 0;
  const Sizes query = ByHeads(c, 0, heads);
  Sizes key = ByHeads(c, key_input, heads);
  Sizes value = ByHeads(c, c.HasInput(2) ? 2 : key_input, heads);
  c.SetShape(0, {query[0], query[2], value[3] * heads});
  if (c.HasInput(6)) {
    // With past_sequence_length the cache is a buffer that is filled in place.
    const Size total = c.Input(6).size(2) + (c.HasInput(8) ? Size(0) : key[2]);
    key[2] = value[2] = total;
  }
  c.SetShape(1, key);
  c.SetShape(2, value);
  c.SetShape(3, {query[0], heads, query[2], c.HasInput(8) ? Size() : key[2]});
}

void GroupQueryAttention(RuleContext& c) {
  const int64_t query_heads = c.Int("num_heads");
  const int64_t key_heads = c.Int("kv_num_heads");
  c.Require(query_heads > 0 && key_heads > 0, {"num_heads and kv_num_heads must be positive"});
  const Sizes query = c.Shape(0, 3);
  const Size size = FloorDiv(query[2], Size(key_heads) * (c.HasInput(1) ? 0 : 2) + query_heads);
  c.SetShape(0, {query[0], query[1], size * query_heads});
  const Size total = c.Scalar(6);
  for (size_t output : {1, 2}) {
    const Type& past = c.Input(output + 2);
    // A past that is long enough is a buffer that is filled in place.
    Size length = c.HasInput(output + 2) ? Max(past.size(2), total) : total;
    if (c.Int("sliding_window_cache", 0) != 0) length = {};
    c.Output(output) = Type::Tensor(
        c.Input(c.HasInput(output + 2) ? output + 2 : 0).element_type,
        Sizes{query[0], key_heads, length, c.HasInput(output + 2) ? past.size(3) : size});
  }
  c.SetShape(3, {query[0], query_heads, query[1], total});
}

}  // namespace

void AddAttention(RuleSet rules) {
  rules.Add("GroupQueryAttention", GroupQueryAttention);
  rules.Add("MultiHeadAttention", MultiHeadAttention);
  rules.Add("RotaryEmbedding", SameAsInput);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::microsoft
