// Sums and products of sizes, and the order that makes their form canonical.
#include <algorithm>
#include <iterator>
#include <utility>

#include "onnxlight/analysis/shapes/sizes/formula.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// A longer formula counts as unknown, which bounds the work for each node of a model.
constexpr size_t kMaxWeight = 160;

int64_t BoundOfSum(int64_t a, int64_t b) {
  int64_t sum = 0;
  const bool is_unbounded = a == Size::kUnbounded || b == Size::kUnbounded;
  return is_unbounded || wire::AddOverflows(a, b, &sum) ? Size::kUnbounded : sum;
}

int64_t BoundOfProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  if (a < 0 || b < 0) return Size::kUnbounded;
  return wire::MultiplyOverflows(a, b, &product) ? 0 : product;
}

int64_t BoundOf(const Term& term) {
  int64_t bound = term.coefficient;
  if (term.factors.size() == 1 && bound == 1) return term.factors[0]->least;
  for (const AtomPtr& factor : term.factors) bound = BoundOfProduct(bound, factor->least);
  return bound;
}

bool AtomPrecedes(const AtomPtr& a, const AtomPtr& b) { return std::is_lt(Compare(*a, *b)); }

template <class T, class Comparer>
std::strong_ordering CompareLists(const std::vector<T>& a, const std::vector<T>& b,
                                  Comparer compare) {
  if (a.size() != b.size()) return a.size() <=> b.size();
  for (size_t i = 0; i < a.size(); ++i) {
    if (const auto order = compare(a[i], b[i]); std::is_neq(order)) return order;
  }
  return std::strong_ordering::equal;
}

std::optional<Term> DivideTerm(const Term& a, const Term& b) {
  const bool overflows = a.coefficient == Size::kUnbounded && b.coefficient == -1;
  if (overflows || a.coefficient % b.coefficient != 0) return std::nullopt;
  Term quotient{a.coefficient / b.coefficient, {}};
  std::set_difference(a.factors.begin(), a.factors.end(), b.factors.begin(), b.factors.end(),
                      std::back_inserter(quotient.factors), AtomPrecedes);
  if (quotient.factors.size() + b.factors.size() != a.factors.size()) return std::nullopt;
  return quotient;
}

Size SubstituteAtom(const AtomPtr& atom, const Replacement& replace) {
  if (std::optional<Size> replaced = replace(*atom)) return *replaced;
  if (atom->operands.empty()) return SizeOf(atom);
  Sizes operands;
  for (const Size& operand : atom->operands) operands.push_back(Substitute(operand, replace));
  // Putting the atom together again takes proofs, which substitute in turn.
  if (operands == atom->operands) return SizeOf(atom);
  if (atom->kind == Atom::kBroadcast && std::ranges::count(operands, Size(0)) != 0) return 0;
  Size result = operands[0];
  for (size_t i = 1; i < operands.size(); ++i) {
    const Size& operand = operands[i];
    if (atom->kind == Atom::kQuotient) result = FloorDiv(result, operand);
    if (atom->kind == Atom::kMin) result = Min(result, operand);
    if (atom->kind == Atom::kMax) result = Max(result, operand);
    if (atom->kind == Atom::kBroadcast) result = BroadcastSize(result, operand);
  }
  return result;
}

}  // namespace

std::strong_ordering Compare(const Atom& a, const Atom& b) {
  if (&a == &b) return std::strong_ordering::equal;
  if (a.kind != b.kind) return a.kind <=> b.kind;
  if (a.kind == Atom::kSymbol) return a.name.compare(b.name) <=> 0;
  if (a.kind == Atom::kAnonymous) return a.newest_anonymous <=> b.newest_anonymous;
  return CompareLists(a.operands, b.operands, [](auto& x, auto& y) { return Compare(x, y); });
}

std::strong_ordering Compare(const std::vector<AtomPtr>& a, const std::vector<AtomPtr>& b) {
  return CompareLists(a, b, [](auto& x, auto& y) { return Compare(*x, *y); });
}

std::strong_ordering Compare(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) return a.number() <=> b.number();
  if (a.is_number() || b.is_number()) return a.is_number() <=> b.is_number();
  if (Formula::Of(a) == Formula::Of(b)) return std::strong_ordering::equal;
  return CompareLists(Formula::Of(a)->terms, Formula::Of(b)->terms, [](auto& x, auto& y) {
    const auto order = Compare(x.factors, y.factors);
    return std::is_neq(order) ? order : x.coefficient <=> y.coefficient;
  });
}

Size Formula::Sum(Terms terms) {
  std::sort(terms.begin(), terms.end(),
            [](const Term& a, const Term& b) { return std::is_gt(Compare(a.factors, b.factors)); });
  size_t kept = 0;
  for (size_t i = 1; i < terms.size(); ++i) {
    if (std::is_neq(Compare(terms[kept].factors, terms[i].factors))) {
      std::swap(terms[++kept], terms[i]);
    } else if (wire::AddOverflows(terms[kept].coefficient, std::exchange(terms[i].coefficient, 0),
                                  &terms[kept].coefficient)) {
      return {};
    }
  }
  std::erase_if(terms, [](const Term& term) { return term.coefficient == 0; });
  if (terms.empty()) return 0;
  if (terms[0].factors.empty()) return terms[0].coefficient;

  auto formula = std::make_shared<Formula>();
  Size size;
  size.number_ = 0;
  for (const Term& term : terms) {
    // Every coefficient can then be negated.
    if (term.coefficient == Size::kUnbounded) return {};
    size.number_ = BoundOfSum(size.number_, BoundOf(term));
    formula->weight += term.coefficient != 1 || term.factors.empty() ? 1 : 0;
    for (const AtomPtr& factor : term.factors) {
      formula->weight += factor->weight;
      formula->newest_anonymous = std::max(formula->newest_anonymous, factor->newest_anonymous);
    }
  }
  if (formula->weight > kMaxWeight) return {};
  formula->terms = std::move(terms);
  size.formula_ = std::move(formula);
  return size;
}

Terms TermsOf(const Size& size) {
  if (size == 0) return {};
  return size.is_number() ? Terms{{size.number(), {}}} : Formula::Of(size)->terms;
}

Size SizeOf(const AtomPtr& atom) { return Formula::Sum({{1, {atom}}}); }

const Atom* SoleAtom(const Size& size, Atom::Kind kind) {
  const Formula* formula = Formula::Of(size);
  if (formula == nullptr || formula->terms.size() != 1) return nullptr;
  const Term& term = formula->terms[0];
  const bool is_sole = term.coefficient == 1 && term.factors.size() == 1;
  return is_sole && term.factors[0]->kind == kind ? term.factors[0].get() : nullptr;
}

Size Compound(Atom::Kind kind, Sizes operands, int64_t least) {
  auto atom = std::make_shared<Atom>();
  atom->kind = kind;
  atom->least = least;
  for (const Size& operand : operands) {
    if (!operand.is_known()) return {};
    atom->weight += operand.is_number() ? 1 : Formula::Of(operand)->weight;
    atom->newest_anonymous = std::max(atom->newest_anonymous, operand.newest_anonymous());
  }
  // Its text holds each operand twice.
  if (kind == Atom::kBroadcast) atom->weight *= 2;
  atom->operands = std::move(operands);
  return SizeOf(atom);
}

Size Size::Symbol(std::string_view name) {
  auto atom = std::make_shared<Atom>();
  atom->name = name;
  return SizeOf(atom);
}

Size Size::Anonymous(uint64_t id) {
  auto atom = std::make_shared<Atom>();
  atom->kind = Atom::kAnonymous;
  atom->newest_anonymous = id;
  return SizeOf(atom);
}

Size Size::AtLeast(int64_t bound) const {
  Size bounded = *this;
  if (!is_number_) bounded.number_ = std::max(number_, bound);
  return bounded;
}

uint64_t Size::newest_anonymous() const { return formula_ ? formula_->newest_anonymous : 0; }

bool Size::HasFormulaOf(const Size& other) const {
  return formula_->weight == other.formula_->weight && std::is_eq(Compare(*this, other));
}

std::vector<std::string> Size::Symbols() const {
  std::vector<std::string> names;
  Substitute(*this, [&](const Atom& atom) {
    if (atom.kind == Atom::kSymbol) names.push_back(atom.name);
    return std::nullopt;
  });
  std::sort(names.begin(), names.end());
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

std::optional<int64_t> Size::Evaluate(const SymbolValues& values) const {
  const Size result = Substitute(*this, [&](const Atom& atom) -> std::optional<Size> {
    const auto found = atom.kind == Atom::kSymbol ? values.find(atom.name) : values.end();
    if (found == values.end()) return std::nullopt;
    return found->second;
  });
  return result.is_number() ? std::optional(result.number()) : std::nullopt;
}

Size Substitute(const Size& size, const Replacement& replace) {
  if (Formula::Of(size) == nullptr) return size;
  Size sum = 0;
  for (const Term& term : Formula::Of(size)->terms) {
    Size product = term.coefficient;
    for (const AtomPtr& factor : term.factors) product = product * SubstituteAtom(factor, replace);
    sum = sum + product;
  }
  return sum;
}

Size operator+(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) {
    int64_t sum = 0;
    return wire::AddOverflows(a.number(), b.number(), &sum) ? Size() : Size(sum);
  }
  if (a == 0) return b;
  if (b == 0) return a;
  Size sum;
  if (a.is_known() && b.is_known()) {
    Terms terms = TermsOf(a);
    for (Term& term : TermsOf(b)) terms.push_back(std::move(term));
    sum = Formula::Sum(std::move(terms));
  }
  return sum.AtLeast(BoundOfSum(a.least(), b.least()));
}

Size operator-(const Size& a, const Size& b) { return SurelyEqual(a, b) ? Size(0) : a + b * -1; }

Size operator*(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) {
    int64_t product = 0;
    return wire::MultiplyOverflows(a.number(), b.number(), &product) ? Size() : Size(product);
  }
  if (a == 0 || b == 1) return a;
  if (b == 0 || a == 1) return b;
  const int64_t bound = BoundOfProduct(a.least(), b.least());
  if (!a.is_known() || !b.is_known()) return Size().AtLeast(bound);
  const Terms left = TermsOf(a);
  const Terms right = TermsOf(b);
  if (left.size() * right.size() > kMaxWeight) return Size().AtLeast(bound);
  Terms terms;
  for (const Term& x : left) {
    for (const Term& y : right) {
      Term& term = terms.emplace_back();
      if (wire::MultiplyOverflows(x.coefficient, y.coefficient, &term.coefficient)) return {};
      std::merge(x.factors.begin(), x.factors.end(), y.factors.begin(), y.factors.end(),
                 std::back_inserter(term.factors), AtomPrecedes);
    }
  }
  return Formula::Sum(std::move(terms)).AtLeast(bound);
}

Size Product(const Sizes& sizes, size_t begin, size_t end) {
  Size product = 1;
  for (size_t i = begin; i < std::min(end, sizes.size()); ++i) product = product * sizes[i];
  return product;
}

std::optional<Size> ExactQuotient(const Size& a, const Size& b) {
  if (!a.is_known() || !b.is_known() || b == 0) return std::nullopt;
  const Term divisor = TermsOf(b)[0];
  Size quotient = 0;
  Size rest = a;
  for (size_t steps = 0; rest != 0; ++steps) {
    if (!rest.is_known() || steps == kMaxWeight) return std::nullopt;
    std::optional<Term> term = DivideTerm(TermsOf(rest)[0], divisor);
    if (!term) return std::nullopt;
    const Size part = Formula::Sum({std::move(*term)});
    quotient = quotient + part;
    rest = rest - part * b;
  }
  return quotient;
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
