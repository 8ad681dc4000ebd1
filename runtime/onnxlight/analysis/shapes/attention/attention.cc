// Attention in its standard forms, and rotary embeddings.
#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// An input of Attention as [batch, heads, tokens, size], whichever form it has.
Sizes WithHeads(RuleContext& c, size_t input, std::string_view heads_name) {
  const int rank = c.Input(input).rank();
  if (rank != 3) {
    c.Require(rank == 4 || rank == -1, {"input ", input, " has rank ", rank, "; expected 3 or 4"});
    return c.Shape(input, 4);
  }
  const Sizes& x = *c.Shape(input);
  const int64_t heads = c.Int(heads_name);
  c.Require(heads > 0, {heads_name, " is ", heads});
  c.RequireToRun(!Clash(FloorMod(x[2], heads), 0),
                 {"input ", input, " cannot be split into ", heads, " heads"});
  return {x[0], heads, x[1], FloorDiv(x[2], heads)};
}

void CheckAttentionOfOpset25(RuleContext& c) {
  for (const char* name : {"left_window_size", "right_window_size"}) {
    c.Require(c.Int(name, -1) >= -1, {name, " is less than -1"});
  }
  c.Require(c.HasInput(4) == c.HasInput(5), {"past_key and past_value come only together"});
  c.RequireStrictly(c.HasOutput(1) == c.HasOutput(2),
                    {"present_key and present_value come only together"});
  c.RequireStrictly(!c.HasInput(6) || (!c.HasInput(4) && !c.HasOutput(1)),
                    {"nonpad_kv_seqlen does not go with a past or a present"});
  c.RequireStrictly(c.Input(0).rank() != 4 || (!c.Has("q_num_heads") && !c.Has("kv_num_heads")),
                    {"q_num_heads and kv_num_heads are only for inputs of rank 3"});
}

void Attention(RuleContext& c) {
  if (c.opset() >= 25) CheckAttentionOfOpset25(c);
  const Sizes query = WithHeads(c, 0, "q_num_heads");
  Sizes key = WithHeads(c, 1, "kv_num_heads");
  Sizes value = WithHeads(c, 2, "kv_num_heads");
  c.RequireToRun(!Clash(query[3], key[3]), {"the heads of Q and K differ in size"});
  c.RequireToRun(!Clash(key[2], value[2]), {"K and V differ in length"});
  const auto append_to_past = [&](size_t input, Sizes& recent) {
    if (!c.HasInput(input)) return;
    Sizes present = c.Shape(input, 4);
    present[2] = present[2] + recent[2];
    recent = std::move(present);
  };
  if (c.Input(0).rank() == 4) c.SetShape(0, {query[0], query[1], query[2], value[3]});
  if (c.Input(0).rank() == 3) c.SetShape(0, {query[0], query[2], query[1] * value[3]});
  append_to_past(4, key);
  append_to_past(5, value);
  c.SetShape(1, key);
  c.SetShape(2, value);
  c.SetShape(3, {query[0], query[1], query[2], value[2].is_number() ? value[2] : key[2]});
}

void CheckUpdateRule(RuleContext& c) {
  const std::string_view rule = c.String("update_rule", "gated_delta");
  const bool is_gated = rule == "gated" || rule == "gated_delta";
  const bool is_delta = rule == "delta" || rule == "gated_delta";
  c.Require(is_gated || is_delta || rule == "linear", {"update_rule is ", utils::Quoted(rule)});
  c.Require(c.HasInput(4) == is_gated,
            {"the rule ", rule, is_gated ? " needs" : " has no", " decay"});
  c.Require(c.HasInput(5) == is_delta,
            {"the rule ", rule, is_delta ? " needs" : " has no", " beta"});
}

void LinearAttention(RuleContext& c) {
  for (size_t output : {1, 2})
    c.SetElementType(output, c.Input(c.HasInput(3) ? 3 : 0).element_type);
  CheckUpdateRule(c);
  const int64_t query_heads = c.Int("q_num_heads");
  const int64_t key_heads = c.Int("kv_num_heads");
  const int64_t value_heads = c.Int("v_num_heads", 0);
  c.Require(query_heads > 0, {"q_num_heads is ", query_heads});
  Divided(c, query_heads, key_heads, "q_num_heads");
  c.Require(value_heads == 0 ||
                (value_heads > 0 && query_heads == key_heads && value_heads % key_heads == 0),
            {"v_num_heads must be a multiple of kv_num_heads, and q_num_heads equal to that"});
  const int64_t heads = value_heads != 0 ? value_heads : key_heads;

  const Sizes query = c.Shape(0, 3);
  const Sizes key = c.Match(1, {query[0], query[1], {}});
  const Sizes value = c.Match(2, {key[0], key[1], {}});
  const Size key_size = c.Merge(Divided(c, query[2], query_heads, "the query"),
                                Divided(c, key[2], key_heads, "the key"), "the size of a head");
  const Sizes state =
      c.Match(3, {value[0], heads, key_size, Divided(c, value[2], heads, "the value")});
  const Size decay = c.Match(4, {state[0], value[1], {}})[2];
  const Size beta = c.Match(5, {state[0], value[1], {}})[2];
  c.Require(!Clash(decay, heads) || !Clash(decay, state[2] * heads),
            {"decay needs an entry for each head, or for each feature of a key"});
  c.Require(!Clash(beta, heads) || beta == 1, {"beta needs one entry, or one for each head"});
  c.SetShape(0, {state[0], value[1], state[3] * (value_heads != 0 ? value_heads : query_heads)});
  c.SetShape(1, state);
  c.SetShape(2, {state[0], value[1], heads, state[2], state[3]});
}

void FlexAttention(RuleContext& c) {
  const Sizes query = c.Shape(0, 4);
  const Sizes key = c.Match(1, {query[0], {}, {}, query[3]});
  const Sizes value = c.Match(2, {key[0], key[1], key[2], {}});
  if (value[1].is_number() && value[1] != query[1]) {
    Divided(c, query[1], value[1].number(), "the heads of Q");
  }
  const bool is_double = c.Input(0).element_type == tensors::kDouble;
  const int32_t precision =
      c.ElementType("softmax_precision", is_double ? tensors::kDouble : tensors::kFloat);
  const tensors::DataTypeInfo& info = tensors::InfoOf(precision);
  c.Require(info.category == tensors::Category::kReal && info.bits >= 16,
            {"softmax_precision is ", tensors::NameOf(precision)});
  const Type scores = Type::Tensor(precision, Sizes{value[0], query[1], query[2], value[2]});
  for (const char* name : {"score_mod", "prob_mod"}) {
    if (!c.Has(name)) continue;
    const std::vector<Type> results = c.InferSubgraph(name, {scores});
    c.Require(results.size() == 1 && !TypesConflict(results[0], scores) &&
                  !ShapesConflict(results[0], scores),
              {name, " must give one tensor that is like its input"});
  }
  c.SetShape(0, {value[0], query[1], query[2], value[3]});
}

void RotaryEmbedding(RuleContext& c) {
  SameAsInput(c);
  const int rank = c.Input(0).rank();
  c.Require(rank == -1 || rank == 3 || rank == 4, {"X has rank ", rank, "; expected 3 or 4"});
  c.Require(rank != 3 || c.Has("num_heads"), {"an input of rank 3 needs num_heads"});
}

}  // namespace

void AddAttentionRules(RuleSet rules) {
  rules.Add("Attention", Attention);
  rules.Add("LinearAttention", LinearAttention);
  rules.Add("RotaryEmbedding", RotaryEmbedding);
  rules.In("ai.onnx.preview").Add("FlexAttention", FlexAttention);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
