// The canonical form of a Size: a polynomial whose variables are atoms. Internal.
#pragma once

#include <compare>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "onnxlight/analysis/shapes/size.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

// What a polynomial cannot take apart.
struct Atom {
  enum Kind : uint8_t { kSymbol, kAnonymous, kQuotient, kMin, kMax, kBroadcast };

  Kind kind = kSymbol;
  std::string name;
  Sizes operands;  // Sorted, but for a quotient's two.
  int64_t least = 0;
  uint64_t newest_anonymous = 0;  // Of kAnonymous, its own id.
  size_t weight = 1;              // How many atoms and numbers it takes to write.
};
using AtomPtr = std::shared_ptr<const Atom>;

struct Term {
  int64_t coefficient;
  std::vector<AtomPtr> factors;  // Sorted. The constant term has none.
};
using Terms = std::vector<Term>;

struct Formula {
  // Null for a number, and for unknown.
  static const Formula* Of(const Size& size) { return size.formula_.get(); }
  // Sorts the terms, and adds up those that are alike.
  static Size Sum(Terms terms);

  Terms terms;  // By falling degree.
  uint64_t newest_anonymous = 0;
  size_t weight = 0;
};

// `size` is known.
Terms TermsOf(const Size& size);
Size SizeOf(const AtomPtr& atom);
// Null unless `size` is one atom of that kind, and nothing else.
const Atom* SoleAtom(const Size& size, Atom::Kind kind);
// Does not simplify.
Size Compound(Atom::Kind kind, Sizes operands, int64_t least);

// Total orders, of known sizes. That of factors is kept by multiplication, as long division needs.
std::strong_ordering Compare(const Size& a, const Size& b);
std::strong_ordering Compare(const Atom& a, const Atom& b);
std::strong_ordering Compare(const std::vector<AtomPtr>& a, const std::vector<AtomPtr>& b);

// Nothing unless `b` divides `a` as a polynomial.
std::optional<Size> ExactQuotient(const Size& a, const Size& b);
// Computes `size` anew, with the atoms for which `replace` gives something replaced.
using Replacement = std::function<std::optional<Size>(const Atom&)>;
Size Substitute(const Size& size, const Replacement& replace);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
