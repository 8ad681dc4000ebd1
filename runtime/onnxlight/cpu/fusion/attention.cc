// Two products around a softmax, with the transposes, factors and masks that exporters put between.
#include <cmath>
#include <limits>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"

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

Pattern Scores() {
  const Pattern query = MaybeScaled(MaybeTransposed(Any("query"), "query_perm"));
  Pattern key = MaybeTransposed(Any("key").If(HasVaryingKey), "key_perm", KeepsRowsOrMakesColumns);
  key = MaybeScaled(WithLastAxesSwapped(key) | key);
  Pattern scores = MaybeCast(MaybeScaled(Op("MatMul", query.Shared(), key.Shared())));
  const Pattern hidden = Scalar("hidden score");
  scores = Op("Where", Any("mask"), hidden, scores).As("hides") |
           Op("Where", Any("mask"), scores, hidden) | scores;
  return MaybeCast(Op("Add", MaybeCast(scores), Any("bias")).Optional());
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

Pattern SpelledOutAttention() {
  const Pattern softmax = Op("Softmax", Scores()).Knowing({"axis"}).As("softmax");
  const Pattern shares = MaybeCast(MaybeCast(softmax)).As("shares");
  // For the queries that may see no key.
  const Pattern numbers = Op("Where", Op("IsNaN", shares), 0, shares).As("zeroes nan") | shares;
  const Pattern value = MaybeTransposed(Any("value"), "value_perm").Shared();
  return MaybeTransposed(Op("MatMul", numbers, value), "result_perm").If(HasNormalScale);
}

void FuseSpelledOutAttention(Rewriter& rewriter, const Match& match) {
  const ir::Node& softmax = *match.node("softmax");
  std::vector<ir::Attribute> attributes{
      {"axis", softmax.Int("axis", softmax.opset() < 13 ? 1 : -1)},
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
  rewriter.Fuse(match.root(), "Attention",
                {match["query"], match["key"], match["value"], match["bias"], match["mask"]},
                std::move(attributes));
}

}  // namespace

void FuseAttention(Rewriter& rewriter) {
  if (!rewriter.HasAny({"Softmax"}) || !rewriter.HasAny({"MatMul"})) return;
  static const Pattern attention = SpelledOutAttention();
  rewriter.Apply("attention", attention, FuseSpelledOutAttention);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
