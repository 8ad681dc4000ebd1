// Products of matrices, Einsum and Det.
#include <algorithm>
#include <map>
#include <string>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

void Gemm(RuleContext& c) {
  Sizes shape;
  if (c.opset() < 29) {
    shape = GemmShape(c, 0, 1);
  } else {
    // A may have any rank.
    Sizes b = c.Shape(1, 2);
    if (ShapeOfRankAtLeast(c, 0, 1) == nullptr) return;
    shape = *c.Shape(0);
    if (c.Int("transA", 0) != 0 && shape.size() > 1) std::swap(shape.end()[-2], shape.back());
    if (c.Int("transB", 0) != 0) std::swap(b[0], b[1]);
    c.Merge(std::exchange(shape.back(), b[1]), b[0], "the inner size");
  }
  if (const Sizes* bias = c.Shape(2)) {
    const auto stretches_to = [](const Size& from, const Size& to) {
      return from == 1 || !Clash(from, to);
    };
    const bool fits = bias->size() <= shape.size() &&
                      std::equal(bias->rbegin(), bias->rend(), shape.rbegin(), stretches_to);
    const Wording message = {"C does not broadcast to the shape of the product"};
    c.opset() < 29 ? c.RequireToRun(fits, message) : c.Require(fits, message);
  }
  c.SetShape(0, std::move(shape));
}

void GroupedMatMul(RuleContext& c) {
  const Sizes x = c.Shape(0, 2);
  const bool is_transposed = c.Int("transB", 0) != 0;
  const Sizes weights = c.Match(1, is_transposed ? Sizes{{}, {}, x[1]} : Sizes{{}, x[1], {}});
  const Sizes choices = c.Match(2, {x[0], {}});
  const Sizes bias = c.Match(3, {weights[0], weights[is_transposed ? 1 : 2]});
  c.SetShape(0, {choices[0], choices[1], bias[1]});
}

void Det(RuleContext& c) {
  const Sizes* x = ShapeOfRankAtLeast(c, 0, 2);
  if (x == nullptr) return;
  c.Merge(x->back(), x->end()[-2], "the side of a square matrix");
  c.SetShape(0, Part(*x, 0, x->size() - 2));
}

constexpr std::string_view kEllipsis = "...";

// The sizes that the letters of an equation stand for.
class EinsumLabels {
 public:
  explicit EinsumLabels(RuleContext& c) : c_(c) {}

  void Read(std::string_view term, const Sizes& shape) {
    const size_t dots = term.find(kEllipsis);
    const bool has_dots = dots != std::string_view::npos;
    const size_t letters = term.size() - (has_dots ? kEllipsis.size() : 0);
    c_.Require(has_dots ? letters <= shape.size() : letters == shape.size(),
               {"the term ", utils::Quoted(term), " does not fit a rank of ", shape.size()});
    const size_t before = has_dots ? dots : letters;
    const size_t skipped = shape.size() - letters;
    for (size_t i = 0; i < letters; ++i) {
      Note(term[i < before ? i : i + kEllipsis.size()], shape[i < before ? i : i + skipped]);
    }
    if (!has_dots) return;
    c_.RequireStrictly(!ellipsis_ || ellipsis_->size() == skipped,
                       {"the ellipses stand for different numbers of axes"});
    ellipsis_ = c_.Broadcast(ellipsis_.value_or(Sizes()), Part(shape, before, before + skipped));
  }

  // What the result is if the equation does not say.
  std::string ImplicitResult() const {
    std::string term(kEllipsis);
    for (const auto& [letter, label] : labels_) {
      if (label.uses == 1) term += letter;
    }
    return term;
  }

  Sizes ShapeOf(std::string_view term) const {
    Sizes shape;
    while (!term.empty() && shape.size() <= kMaxInferredRank) {
      if (term.starts_with(kEllipsis)) {
        shape = Joined(std::move(shape), ellipsis_.value_or(Sizes()));
        term.remove_prefix(kEllipsis.size());
        continue;
      }
      const auto found = labels_.find(term[0]);
      c_.Require(found != labels_.end(),
                 {"the result has ", utils::Quoted(term.substr(0, 1)), ", which no input has"});
      shape.push_back(found->second.size);
      term.remove_prefix(1);
    }
    return shape;
  }

 private:
  struct Label {
    Size size = 1;
    int uses = 0;
  };

  void Note(char letter, const Size& size) {
    c_.Require((letter >= 'a' && letter <= 'z') || (letter >= 'A' && letter <= 'Z'),
               {"the equation holds ", utils::Quoted(std::string(1, letter))});
    Label& label = labels_[letter];
    c_.RequireToRun(
        label.size == 1 || size == 1 || !Clash(label.size, size),
        {std::string(1, letter), " is both ", label.size.number(), " and ", size.number()});
    label.size = BroadcastSize(label.size, size);
    ++label.uses;
  }

  RuleContext& c_;
  std::map<char, Label> labels_;
  std::optional<Sizes> ellipsis_;
};

void Einsum(RuleContext& c) {
  std::string equation(c.String("equation"));
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  std::string_view operands = std::string_view(equation).substr(0, arrow);
  const size_t terms = std::count(operands.begin(), operands.end(), ',') + 1;
  c.Require(terms == c.input_count(),
            {"the equation has ", terms, " terms for ", c.input_count(), " inputs"});
  EinsumLabels labels(c);
  for (size_t input = 0; input < terms; ++input) {
    const std::string_view term = operands.substr(0, operands.find(','));
    operands.remove_prefix(std::min(term.size() + 1, operands.size()));
    const bool shows_rank = term.find(kEllipsis) == std::string_view::npos;
    if (c.Shape(input) == nullptr && !shows_rank) return;
    labels.Read(term,
                c.Input(input).shape.value_or(Sizes(std::min(term.size(), kMaxInferredRank))));
  }
  const bool is_implicit = arrow == std::string::npos;
  c.SetShape(0, labels.ShapeOf(is_implicit ? labels.ImplicitResult() : equation.substr(arrow + 2)));
}

}  // namespace

std::optional<Sizes> MatMulShape(RuleContext& c, const Sizes* a, const Sizes* b) {
  if (a == nullptr || b == nullptr) return std::nullopt;
  if (a->empty() || b->empty()) {
    c.Reject({"a scalar is no matrix"});
    return std::nullopt;
  }
  const size_t a_batch = a->size() - std::min<size_t>(a->size(), 2);
  const size_t b_batch = b->size() - std::min<size_t>(b->size(), 2);
  c.Merge(a->back(), (*b)[b_batch], "the inner size");
  Sizes shape = c.Broadcast(Part(*a, 0, a_batch), Part(*b, 0, b_batch));
  if (a->size() > 1) shape.push_back((*a)[a_batch]);
  if (b->size() > 1) shape.push_back(b->back());
  return shape;
}

Sizes GemmShape(RuleContext& c, size_t a, size_t b) {
  // onnxruntime takes a vector for a row.
  const bool is_row = c.Input(a).rank() == 1;
  c.RequireStrictly(!is_row, {"A must have rank 2"});
  Sizes left = is_row ? Sizes{1, c.Input(a).size(0)} : c.Shape(a, 2);
  Sizes right = c.Shape(b, 2);
  if (c.Int("transA", 0) != 0) std::swap(left[0], left[1]);
  if (c.Int("transB", 0) != 0) std::swap(right[0], right[1]);
  const Wording message = {"the inner size is both ", left[1].number(), " and ", right[0].number()};
  const bool fits = !Clash(left[1], right[0]);
  c.opset() < 13 ? c.RequireToRun(fits, message) : c.Require(fits, message);
  return {left[0], right[1]};
}

void AddLinalgRules(RuleSet rules) {
  rules.Add("MatMul MatMulInteger",
            [](RuleContext& c) { SetResult(c, MatMulShape(c, c.Shape(0), c.Shape(1))); });
  rules.Add("QLinearMatMul",
            [](RuleContext& c) { SetResult(c, MatMulShape(c, c.Shape(0), c.Shape(3))); });
  rules.Add("Gemm", Gemm);
  rules.Add("GroupedMatMul", GroupedMatMul);
  rules.Add("Det", Det);
  rules.Add("Einsum", Einsum);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
