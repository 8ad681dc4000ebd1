// Two products around a softmax, with the transposes, factors and masks that exporters put between.
#include <cmath>
#include <limits>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/original.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Whether a Transpose leaves the last axis where it is.
bool KeepsRows(const ir::Node& transpose) {
  const std::vector<int64_t> perm = transpose.Ints("perm");
  return !perm.empty() && perm.back() == std::ssize(perm) - 1;
}

// The last axis of a key may become either of the last two.
bool KeepsRowsOrMakesColumns(const ir::Node& transpose) {
  const std::vector<int64_t> perm = transpose.Ints("perm");
  return KeepsRows(transpose) || (perm.size() > 1 && perm.end()[-2] == std::ssize(perm) - 1);
}

// The Transpose is named as the attribute that takes its place.
Pattern MaybeTransposed(const Pattern& x, std::string_view attribute,
                        bool (*suits)(const ir::Node&) = KeepsRows) {
  return Op("Transpose", x).Knowing({"perm"}).If(suits).As(attribute).Optional();
}

Pattern MaybeScaled(Pattern x) {
  constexpr int kMostFactors = 3;
  for (int i = 0; i < kMostFactors; ++i) {
    x = Op("Mul", x, Scalar().Among("factors")) | Op("Div", x, Scalar().Among("divisors")) | x;
  }
  return x;
}

Pattern MaybeCast(const Pattern& x) { return CastToFloat(x).Among("casts").Optional(); }

// PyTorch swaps the last two axes of a tensor of any rank by making it one of three, transposing
// that, and giving it its other axes back.
Pattern WithLastAxesSwapped(const Pattern& tensor) {
  using Limits = std::numeric_limits<int64_t>;
  const Pattern x = tensor.As("unswapped");
  const Pattern shape = Op("Shape", x) | Op("Shape", x).With({"start", 0});
  const auto sizes = [&](int64_t start, int64_t end) {
    return Op("Slice", shape, Integers({start}), Integers({end}));
  };
  const auto reshaped = [](const Pattern& data, const auto&... pieces) {
    return Op("Reshape", data, Op("Concat", pieces...).Knowing({"axis"})).Knowing({"allowzero"});
  };
  const Pattern rows = sizes(-2, -1);
  const Pattern columns = sizes(-1, Limits::max());
  const Pattern matrices = reshaped(x, Integers({-1}), rows, columns);
  const Pattern swapped = Op("Transpose", matrices).With({"perm", {0, 2, 1}});
  return reshaped(swapped, sizes(Limits::min(), -2), columns, rows);
}

// With constant keys it is a classifier or a router, and FuseDense does better.
bool HasVaryingKey(const Match& match) {
  static const Pattern stored = Op("Transpose", Weights()).Knowing({"perm"}).Optional().Shared();
  return !Find(stored, match["key"]);
}

// The shapes of the Reshape nodes that may lie between the two products.
constexpr char kBiasShape[] = "shape for bias";
constexpr char kSoftmaxShape[] = "shape for softmax";
constexpr char kCallerShape[] = "shape for caller";
constexpr char kProductShape[] = "shape for product";

std::string ReshapeTo(std::string_view shape) { return "reshape to " + std::string(shape); }

Pattern Reshaped(const Pattern& x, std::string_view name) {
  return Op("Reshape", x, Any(name)).Knowing({"allowzero"}).As(ReshapeTo(name));
}

// A learnt factor for each head, as attention by cosines has it.
Pattern HeadScales() {
  return Constant("scales").If([](const ir::Value& value) {
    const core::runtime::Shape dims = DimsOf(*value.constant());
    return dims.rank() > 2 && dims.back() == 1 && dims[dims.rank() - 2] == 1;
  });
}

// Windowed attention adds the mask of each window, and older decoders that of each item, to scores
// that are regrouped for it.
Pattern WithScoreBias(const Pattern& scores) {
  const NodePattern biased = Op("Add", MaybeCast(scores), Any("bias"));
  const Pattern regrouped = Reshaped(biased.Optional(), kBiasShape);
  return Reshaped(Op("Add", regrouped, Any("second bias")), kSoftmaxShape) |
         Op("Add", biased, Any("second bias")) | biased.Optional();
}

// Queries times keys, with all that is done to them before the softmax.
Pattern Scores() {
  const Pattern query = MaybeScaled(MaybeTransposed(Any("query"), "query_perm"));
  Pattern key = MaybeTransposed(Any("key").If(HasVaryingKey), "key_perm", KeepsRowsOrMakesColumns);
  key = MaybeScaled(WithLastAxesSwapped(key) | key);
  Pattern scores = MaybeScaled(Op("MatMul", query.Shared(), key.Shared()).As("products"));
  scores = MaybeCast(Op("Mul", scores, HeadScales()).Optional());
  const Pattern hidden = Scalar("hidden score");
  scores = Op("Where", Any("mask"), hidden, scores).As("hides") |
           Op("Where", Any("mask"), scores, hidden) | scores;
  return MaybeCast(WithScoreBias(scores));
}

double ScaleIn(const Match& match) {
  double scale = 1;
  for (const ir::Value* factor : match.all("factors"))
    scale *= ir::pattern::NumberIn(factor).value_or(0);
  for (const ir::Value* divisor : match.all("divisors"))
    scale /= ir::pattern::NumberIn(divisor).value_or(0);
  return scale;
}

bool HasNormalScale(const Match& match) {
  return std::isnormal(static_cast<float>(ScaleIn(match)));
}

Pattern Softmax() { return Op("Softmax", Scores()).Knowing({"axis"}).As("softmax"); }

Pattern TimesValues(const Pattern& weights) {
  const Pattern value = MaybeTransposed(Any("value"), "value_perm").Shared();
  return MaybeTransposed(Op("MatMul", weights, value).As("sums"), "result_perm").If(HasNormalScale);
}

Pattern SpelledOutAttention() {
  const Pattern shares = MaybeCast(MaybeCast(Softmax())).As("shares");
  // For the queries that may see no key.
  Pattern numbers = Op("Where", Op("IsNaN", shares), 0, shares).As("zeroes nan") | shares;
  // Left over from a model that could return them.
  numbers = Reshaped(Reshaped(numbers, kCallerShape), kProductShape) | numbers;
  return TimesValues(numbers);
}

// Whether each value between the products has one reader, and only "shown" is an output as well.
bool ShowsOnlyItsWeights(const Match& match) {
  const ir::Graph& graph = match.node("sums")->graph();
  for (const ir::Value* value = match["products"]; value != match["sums"];) {
    if (value->uses().size() != 1 || value->is_exposed() != (value == match["shown"]) ||
        &value->graph() != &graph) {
      return false;
    }
    value = value->uses()[0].node->output();
  }
  return true;
}

// The weights are an output of the model, as Whisper's are for the times of its words.
Pattern AttentionThatShowsItsWeights() {
  const Pattern softmax = Softmax();
  const Pattern weights =
      Reshaped(Reshaped(softmax, kCallerShape).As("shown"), kProductShape) | softmax.As("shown");
  return TimesValues(weights.Shared()).If(ShowsOnlyItsWeights);
}

// Makes them output 1 of the fused node.
void TakeOverWeights(ir::Node& fused, ir::Value& weights) {
  ir::Node& producer = *weights.producer();
  const std::vector<ir::Value*> read = producer.inputs();
  fused.SetOutput(1, &weights);
  fused.graph().Remove(&producer);
  for (ir::Value* value : read) fused.graph().RemoveIfUnused(value);
}

// In the order of the fused node's inputs.
constexpr const char* kOperands[] = {"query", "key",    "value",      "bias",
                                     "mask",  "scales", "second bias"};
constexpr const char* kShapes[] = {kBiasShape, kSoftmaxShape, kCallerShape, kProductShape};

std::vector<ir::Value*> InputsOfAttention(const Match& match) {
  std::vector<ir::Value*> inputs;
  for (const char* name : kOperands) inputs.push_back(match[name]);
  for (const char* name : kShapes) inputs.push_back(match[name]);
  while (inputs.back() == nullptr) inputs.pop_back();
  return inputs;
}

std::vector<ir::Attribute> AttributesOfAttention(const Match& match) {
  const ir::Node& softmax = *match.node("softmax");
  const int64_t default_axis = softmax.opset() < 13 ? 1 : -1;
  std::vector<ir::Attribute> attributes{{"axis", softmax.Int("axis", default_axis)},
                                        {"scale", ScaleIn(match)},
                                        {"needs_float", match.has("casts")},
                                        {"swaps_key", match.has("unswapped")},
                                        {"zeroes_nan", match.has("zeroes nan")}};
  for (const char* name : {"query_perm", "key_perm", "value_perm", "result_perm"}) {
    if (match.has(name)) attributes.emplace_back(name, match.node(name)->Ints("perm"));
  }
  if (match.has("mask")) {
    attributes.emplace_back("hides", match.has("hides"));
    attributes.emplace_back("hidden_score", match.number("hidden score"));
  }
  std::vector<int64_t> allows_zero;
  for (const char* shape : kShapes) {
    const ir::Node* reshape = match.node(ReshapeTo(shape));
    allows_zero.push_back(reshape != nullptr ? reshape->Int("allowzero", 0) : 0);
  }
  attributes.emplace_back("allowzero", allows_zero);
  return attributes;
}

// As Rewriter::Fuse, but the weights may be a second output.
void FuseSpelledOutAttention(Rewriter& rewriter, const Match& match) {
  const std::vector<ir::Value*> inputs = InputsOfAttention(match);
  std::vector<ir::Attribute> attributes = AttributesOfAttention(match);
  ir::Value* shown = match["shown"];
  const Original original = OriginalBetween(inputs, match.root(), shown);
  attributes.emplace_back(kOriginalAttribute, original.function);
  ir::Node& fused = rewriter.Replace(match.root(), {"Attention", kFusedDomain}, inputs,
                                     std::move(attributes), original.nodes);
  if (shown != nullptr) TakeOverWeights(fused, *shown);
}

}  // namespace

void FuseAttention(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Softmax"}) || !rewriter.HasAny({"MatMul"})) return;
  static const Pattern attention = SpelledOutAttention();
  rewriter.Apply("attention", attention, FuseSpelledOutAttention);
  if (!rewriter.HasAny({"Softmax"})) return;
  static const Pattern showing = AttentionThatShowsItsWeights();
  rewriter.Apply("attention", showing, FuseSpelledOutAttention);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
