// Division that rounds down, brought to a canonical form.
#include <numeric>

#include "onnxlight/analysis/shapes/sizes/formula.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// `b` is positive.
int64_t RoundedDown(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

int64_t BoundOfQuotient(const Size& a, const Size& b) {
  if (b.is_number() && b.number() > 0 && a.least() != Size::kUnbounded) {
    return RoundedDown(a.least(), b.number());
  }
  return a.least() >= 0 && b.least() >= 0 ? 0 : Size::kUnbounded;
}

// (x // m + rest) // n is (x + rest * m) // (m * n), which keeps a chain of strides short.
std::optional<Size> MergeQuotients(const Terms& terms, int64_t divisor) {
  for (size_t i = 0; i < terms.size(); ++i) {
    if (terms[i].coefficient != 1 || terms[i].factors.size() != 1) continue;
    const Atom& inner = *terms[i].factors[0];
    if (inner.kind != Atom::kQuotient || !inner.operands[1].is_number()) continue;
    Terms rest = terms;
    rest[i].coefficient = 0;
    const Size& m = inner.operands[1];
    return FloorDiv(inner.operands[0] + Formula::Sum(std::move(rest)) * m, m * divisor);
  }
  return std::nullopt;
}

// Moves all multiples of the divisor out, so that the coefficients left are in [0, divisor).
Size DivideByNumber(const Size& a, int64_t divisor) {
  Terms whole = TermsOf(a);
  Terms rest = whole;
  int64_t common = divisor;
  for (size_t i = 0; i < whole.size(); ++i) {
    whole[i].coefficient = RoundedDown(whole[i].coefficient, divisor);
    rest[i].coefficient %= divisor;
    if (rest[i].coefficient < 0) rest[i].coefficient += divisor;
    if (!rest[i].factors.empty()) common = std::gcd(common, rest[i].coefficient);
  }
  Size quotient = Formula::Sum(std::move(whole));
  if (common == divisor) return quotient;
  for (Term& term : rest) term.coefficient /= common;
  divisor /= common;
  if (const std::optional<Size> merged = MergeQuotients(rest, divisor)) return quotient + *merged;
  const Size dividend = Formula::Sum(std::move(rest));
  return quotient +
         Compound(Atom::kQuotient, {dividend, divisor}, BoundOfQuotient(dividend, divisor));
}

// Cancels what all terms of both have in common, as `batch * 4` in `batch * n * 4 // (batch * 8)`.
Size DivideByFormula(const Size& a, const Size& b) {
  if (const std::optional<Size> exact = ExactQuotient(a, b)) return *exact;
  const Terms divisor = TermsOf(b);
  for (const AtomPtr& atom : divisor[0].factors) {
    const std::optional<Size> x = ExactQuotient(a, SizeOf(atom));
    const std::optional<Size> y = ExactQuotient(b, SizeOf(atom));
    if (x && y) return FloorDiv(*x, *y);
  }
  return Compound(Atom::kQuotient, {a, b}, BoundOfQuotient(a, b));
}

}  // namespace

Size FloorDiv(const Size& a, const Size& b) {
  if (b == 1) return a;
  if (b == 0 || b == Size::kUnbounded) return {};
  if (b.is_number() && b.number() < 0) return FloorDiv(a * -1, -b.number());
  if (a.is_number() && b.is_number()) return RoundedDown(a.number(), b.number());
  Size quotient;
  if (a.is_known() && b.is_known()) {
    quotient = b.is_number() ? DivideByNumber(a, b.number()) : DivideByFormula(a, b);
  }
  return quotient.AtLeast(BoundOfQuotient(a, b));
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
