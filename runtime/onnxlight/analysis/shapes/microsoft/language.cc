// The layers of language models, other than attention by dot products.
#include <algorithm>

#include "onnxlight/analysis/shapes/microsoft/rules.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void EmbedLayerNormalization(RuleContext& c) {
  const Sizes ids = c.Shape(0, 2);
  const Size width = c.Match(3, {{}, c.Shape(2, 2)[1]})[1];
  for (size_t output : {0, 2}) c.SetShape(output, {ids[0], ids[1], width});
  c.SetShape(1, {ids[0]});
}

void SkipLayerNormalization(RuleContext& c) {
  for (size_t output : {0, 3}) c.CopyShape(0, output);
  if (const std::optional<Sizes> statistics = StatisticsShape(c, c.Shape(0), -1)) {
    for (size_t output : {1, 2}) c.SetShape(output, *statistics);
  }
}

void LinearAttentionGate(RuleContext& c) {
  for (size_t output : {0, 1}) c.CopyShape(0, output);
}

// The other forms are for a GPU, and have more axes or other lengths.
bool HasPlainState(RuleContext& c) {
  const char* const names[] = {"state_window", "state_length", "input_channels"};
  return std::ranges::all_of(names, [&](const char* name) { return c.Int(name, 0) == 0; }) &&
         c.Int("ndim", 1) == 1 && c.Int("state_channels_last", -1) == -1;
}

void MicrosoftCausalConv(RuleContext& c) {
  if (!HasPlainState(c)) return;
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 3);
  if (x == nullptr) return;
  Sizes state = *x;
  state[c.Int("channels_last", 0) != 0 ? 1 : 2] = (c.Shape(1, 3)[2] - 1) * c.Int("dilation", 1);
  c.SetShape(0, *x);
  c.SetShape(1, c.Match(3, state));
}

void VarlenCausalConv(RuleContext& c) {
  const Sizes x = c.Shape(0, 2);
  const Sizes state = c.Match(4, {c.Shape(2, 1)[0] - 1, x[1], {}});
  c.SetShape(0, x);
  c.SetShape(1, state);
  c.SetShape(2, {state[0], c.Int("state_update_capacity", 0), state[1]});
}

void MicrosoftLinearAttention(RuleContext& c) {
  const int64_t query_heads = c.Int("q_num_heads");
  const int64_t heads = c.Int("kv_num_heads");
  const Sizes query = c.Shape(0, 3);
  const Size size = Divided(c, c.Shape(2, 3)[2], heads, "the value");
  c.SetShape(0, {query[0], query[1], size * std::max(query_heads, heads)});
  if (!c.HasInput(3)) c.SetElementType(1, c.Input(0).element_type);
  if (!HasPlainState(c)) return;
  c.SetShape(1,
             c.Match(3, {query[0], heads, Divided(c, query[2], query_heads, "the query"), size}));
}

void GatedDeltaNet(RuleContext& c) {
  const bool is_packed = !c.HasInput(1);
  const Sizes* query = ShapeOfRankAtLeast(c, 0, is_packed ? 2 : 3);
  if (query == nullptr) return;
  const Sizes tokens = Part(*query, 0, query->size() - (is_packed ? 1 : 2));
  Size batch = tokens.size() == 2 ? tokens[0] : Size();
  if (c.HasInput(3)) batch = c.Shape(3, 1)[0] - 1;
  const Type& value = c.Input(2);
  const Sizes state = c.Match(6, {batch, value.size(-2), value.size(-1), c.Input(1).size(-1)});
  c.SetShape(0, Joined(tokens, {state[1], state[2]}));
  c.SetShape(1, state);

  const Size values = state[1] * state[2];
  const Size keys =
      is_packed ? FloorDiv(query->back() - values, 2) : Product(*query, tokens.size());
  Size decays = state[1];
  if (c.HasInput(4)) decays = c.Shape(4) != nullptr ? Product(*c.Shape(4), tokens.size()) : Size();
  c.SetShape(2, {state[0], (decays + keys + values) * c.Int("state_update_capacity", 0)});
}

void DynamicTimeWarping(RuleContext& c) { c.SetShape(0, {2, {}}); }

void Tokenizer(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 1);
  // An input without strings gets no new axis.
  if (x != nullptr && SurelyLess(0, Product(*x))) c.SetShape(0, Joined(*x, {Size()}));
}

}  // namespace

void AddMicrosoftLanguageRules(RuleSet rules) {
  rules.Add("BiasGelu FastGelu GatedAdd GatedRMSNorm Gelu MoE QMoE QuickGelu", SameAsInput);
  rules.Add("EmbedLayerNormalization QEmbedLayerNormalization", EmbedLayerNormalization);
  rules.Add("SkipLayerNormalization SkipSimplifiedLayerNormalization", SkipLayerNormalization);
  rules.Add("LinearAttentionGate", LinearAttentionGate);
  rules.Add("CausalConvWithState", MicrosoftCausalConv);
  rules.Add("VarlenCausalConvWithState", VarlenCausalConv);
  rules.Add("LinearAttention", MicrosoftLinearAttention);
  rules.Add("GatedDeltaNet", GatedDeltaNet);
  rules.Add("DynamicTimeWarping", DynamicTimeWarping);
  rules.Add("Tokenizer", Tokenizer);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
