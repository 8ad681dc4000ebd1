// Proofs that one size is at most another, and the operations that they simplify.
#include <algorithm>

#include "onnxlight/analysis/shapes/sizes/formula.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// A proof splits into cases, and gives up after this many.
constexpr int kMaxCases = 24;

// Takes one min, max or quotient out of the formula at a time, until its bound shows the answer.
bool IsNonNegative(const Size& size, int& cases_left) {
  if (size.least() >= 0) return true;
  if (Formula::Of(size) == nullptr || --cases_left < 0) return false;
  for (const Term& term : Formula::Of(size)->terms) {
    if (term.factors.size() != 1 || term.factors[0]->operands.empty()) continue;
    const Atom& atom = *term.factors[0];
    const Size rest = size - Formula::Sum({term});
    const bool is_added = term.coefficient > 0;
    const auto holds_for = [&](const Size& operand) {
      return IsNonNegative(rest + operand * term.coefficient, cases_left);
    };
    if (atom.kind == Atom::kQuotient) {
      const Size& divisor = atom.operands[1];
      if (!divisor.is_number()) continue;
      // divisor * quotient is less than one divisor short of the dividend.
      const Size extreme = is_added ? atom.operands[0] - divisor + 1 : atom.operands[0];
      return IsNonNegative(rest * divisor + extreme * term.coefficient + divisor - 1, cases_left);
    }
    const bool one_suffices = atom.kind == (is_added ? Atom::kMax : Atom::kMin);
    if (!one_suffices) return std::all_of(atom.operands.begin(), atom.operands.end(), holds_for);
    if (std::any_of(atom.operands.begin(), atom.operands.end(), holds_for)) return true;
  }
  return false;
}

// Whether `other` adds nothing to a min, max or broadcast that has `kept`.
bool Absorbs(Atom::Kind kind, const Size& kept, const Size& other) {
  if (kind == Atom::kMin) return SurelyAtMost(kept, other);
  if (kind == Atom::kMax) return SurelyAtMost(other, kept);
  return SurelyVanishesWith(kept, other) && SurelyAtMost(other, Max(kept, 1));
}

// All three are associative, commutative and idempotent, so their operands form a set.
Size Extreme(Atom::Kind kind, const Size& a, const Size& b, int64_t least) {
  if (!a.is_known() || !b.is_known()) return Size().AtLeast(least);
  if (Absorbs(kind, a, b)) return a.AtLeast(least);
  if (Absorbs(kind, b, a)) return b.AtLeast(least);
  const auto operands_of = [&](const Size& side) {
    const Atom* nested = SoleAtom(side, kind);
    return nested != nullptr ? nested->operands : Sizes{side};
  };
  Sizes operands = operands_of(a);
  for (const Size& next : operands_of(b)) {
    const auto absorbs_next = [&](const Size& old) { return Absorbs(kind, old, next); };
    if (std::any_of(operands.begin(), operands.end(), absorbs_next)) continue;
    std::erase_if(operands, [&](const Size& old) { return Absorbs(kind, next, old); });
    operands.push_back(next);
  }
  if (operands.size() == 1) return operands[0].AtLeast(least);
  std::sort(operands.begin(), operands.end(),
            [](auto& x, auto& y) { return std::is_lt(Compare(x, y)); });
  return Compound(kind, std::move(operands), least);
}

// A substitution simplifies, and so starts proofs of its own. Without a limit on those, the time
// would be exponential in the operands of a broadcast.
class NestedProof {
 public:
  NestedProof() { count_ = depth_++ == 0 ? 0 : count_ + 1; }
  NestedProof(const NestedProof&) = delete;
  NestedProof& operator=(const NestedProof&) = delete;
  ~NestedProof() { --depth_; }

  static bool is_allowed() { return count_ <= kMaxCases; }

 private:
  static inline thread_local int depth_ = 0;
  static inline thread_local int64_t count_ = 0;
};

bool VanishesWithAtoms(const Size& size, const std::vector<AtomPtr>& zeros) {
  const NestedProof proof;
  if (!NestedProof::is_allowed()) return false;
  const Size rest = Substitute(size, [&](const Atom& atom) -> std::optional<Size> {
    const auto is_it = [&](const AtomPtr& zero) { return std::is_eq(Compare(*zero, atom)); };
    if (std::none_of(zeros.begin(), zeros.end(), is_it)) return std::nullopt;
    return 0;
  });
  return rest == 0;
}

bool VanishesWithFactor(const Size& size, const AtomPtr& factor) {
  if (factor->least > 0 || VanishesWithAtoms(size, {factor})) return true;
  const auto is_cause = [&](const Size& operand) {
    return operand.least() >= 0 && SurelyVanishesWith(size, operand);
  };
  const Sizes& operands = factor->operands;
  const bool is_an_operand = factor->kind == Atom::kMin || factor->kind == Atom::kBroadcast;
  if (is_an_operand && std::all_of(operands.begin(), operands.end(), is_cause)) return true;
  return factor->kind == Atom::kQuotient && SurelyAtMost(size, SizeOf(factor) * operands[1]);
}

}  // namespace

bool SurelyAtMost(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) return a.number() <= b.number();
  if (a.is_number() && a.number() <= b.least()) return true;
  if (b.is_number() && b.number() < a.least()) return false;
  int cases_left = kMaxCases;
  return IsNonNegative(b - a, cases_left);
}

bool SurelyVanishesWith(const Size& size, const Size& cause) {
  if (cause.least() > 0 || size == 0 || SurelyEqual(size, cause)) return true;
  if (Formula::Of(cause) == nullptr || Formula::Of(size) == nullptr) return false;
  const Terms& terms = Formula::Of(cause)->terms;
  if (terms.size() == 1) {
    return std::all_of(terms[0].factors.begin(), terms[0].factors.end(),
                       [&](const AtomPtr& factor) { return VanishesWithFactor(size, factor); });
  }
  if (ExactQuotient(size, cause)) return true;
  // A sum of what is never negative is 0 only if each part is.
  std::vector<AtomPtr> zeros;
  for (const Term& term : terms) {
    if (Formula::Sum({term}).least() < 0) return false;
    if (term.factors.size() == 1) zeros.push_back(term.factors[0]);
  }
  return VanishesWithAtoms(size, zeros);
}

Size Min(const Size& a, const Size& b) {
  return Extreme(Atom::kMin, a, b, std::min(a.least(), b.least()));
}

Size Max(const Size& a, const Size& b) {
  return Extreme(Atom::kMax, a, b, std::max(a.least(), b.least()));
}

Size BroadcastSize(const Size& a, const Size& b) {
  if (b == 1 || a == 0 || SurelyEqual(a, b)) return a;
  if (a == 1 || b == 0) return b;
  if (a.is_number() && b.is_number()) return std::max(a.number(), b.number());
  // What is not 1 is the result, whatever the other is.
  if (a.is_number()) return a;
  if (b.is_number()) return b;
  if (a.least() > 1 && a.is_known()) return a;
  if (b.least() > 1 && b.is_known()) return b;
  if (a.least() > 0 && b.least() > 0) return Max(a, b);
  return Extreme(Atom::kBroadcast, a.AtLeast(0), b.AtLeast(0), 0);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
