// Sizes as text, in the notation of Python.
#include <algorithm>
#include <charconv>

#include "onnxlight/analysis/shapes/sizes/formula.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Longer text is not read, which also bounds the depth of the reader's recursion.
constexpr size_t kMaxFormulaLength = 1000;

bool IsDigit(char c) { return c >= '0' && c <= '9'; }

bool IsInName(char c) {
  return IsDigit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

bool IsIdentifier(const std::string& name) {
  return !name.empty() && !IsDigit(name[0]) && std::all_of(name.begin(), name.end(), IsInName);
}

std::string Written(const Size& size);

std::string Listed(const Sizes& sizes) {
  std::string text;
  for (const Size& size : sizes) text += (text.empty() ? "" : ", ") + Written(size);
  return text;
}

std::string AsOperand(const Size& size) {
  const bool is_tight = size.is_number() || SoleAtom(size, Atom::kSymbol) != nullptr ||
                        SoleAtom(size, Atom::kMin) != nullptr ||
                        SoleAtom(size, Atom::kMax) != nullptr;
  return is_tight ? Written(size) : "(" + Written(size) + ")";
}

std::string Written(const Atom& atom, bool in_product) {
  if (atom.kind == Atom::kSymbol) {
    return IsIdentifier(atom.name) ? atom.name : "(" + atom.name + ")";
  }
  if (atom.kind == Atom::kQuotient) {
    const std::string text = AsOperand(atom.operands[0]) + " // " + AsOperand(atom.operands[1]);
    return in_product ? "(" + text + ")" : text;
  }
  const std::string list = Listed(atom.operands);
  if (atom.kind == Atom::kBroadcast) return "max(" + list + ") * min(" + list + ", 1)";
  return (atom.kind == Atom::kMin ? "min(" : "max(") + list + ")";
}

// Without its sign.
std::string Written(const Term& term) {
  const int64_t magnitude = std::abs(term.coefficient);
  const bool is_product = term.factors.size() > 1 || magnitude != 1;
  std::string text;
  for (const AtomPtr& factor : term.factors) {
    text += (text.empty() ? "" : " * ") + Written(*factor, is_product);
  }
  if (text.empty()) return std::to_string(magnitude);
  return magnitude == 1 ? text : text + " * " + std::to_string(magnitude);
}

std::string Written(const Size& size) {
  if (size.is_number()) return std::to_string(size.number());
  std::string text;
  for (const Term& term : Formula::Of(size)->terms) {
    if (term.coefficient > 0) text += (text.empty() ? "" : " + ") + Written(term);
  }
  // A leading minus would bind tighter than `//`.
  if (text.empty()) text = "0";
  for (const Term& term : Formula::Of(size)->terms) {
    if (term.coefficient < 0) text += " - " + Written(term);
  }
  return text;
}

// Recursive descent. It reads on after a mistake, and only notes it.
class FormulaReader {
 public:
  explicit FormulaReader(std::string_view text) : rest_(text) {}

  std::optional<Size> ReadAll() {
    const Size size = ReadSum();
    SkipSpaces();
    return is_sound_ && rest_.empty() && size.is_known() ? std::optional(size) : std::nullopt;
  }

 private:
  void SkipSpaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(' '), rest_.size())); }

  bool Take(std::string_view token) {
    SkipSpaces();
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  Size ReadSum() {
    Size sum = ReadProduct();
    while (true) {
      if (Take("+")) {
        sum = sum + ReadProduct();
      } else if (Take("-")) {
        sum = sum - ReadProduct();
      } else {
        return sum;
      }
    }
  }

  Size ReadProduct() {
    Size product = ReadFactor(true);
    while (true) {
      if (Take("*")) {
        product = product * ReadFactor(true);
      } else if (Take("//")) {
        product = FloorDiv(product, ReadFactor(false));
      } else if (Take("%")) {
        product = FloorMod(product, ReadFactor(false));
      } else {
        return product;
      }
    }
  }

  Size ReadFactor(bool is_multiplied) {
    if (Take("-")) return ReadFactor(is_multiplied) * -1;
    if (Take("min(") || Take("Min(")) return Fold(ReadArguments(), Min);
    if (Take("max(") || Take("Max(")) {
      const std::string_view start = rest_;
      const Sizes arguments = ReadArguments();
      const std::string list(start.substr(0, start.size() - rest_.size() - 1));
      const bool is_broadcast = is_multiplied && Take("* min(" + list + ", 1)");
      return Fold(arguments, is_broadcast ? BroadcastSize : Max);
    }
    if (Take("(")) {
      Size inner = ReadSum();
      is_sound_ &= Take(")");
      return inner;
    }
    const char* begin = rest_.data();
    const char* end = std::find_if_not(begin, begin + rest_.size(), IsInName);
    const std::string_view word = rest_.substr(0, end - begin);
    rest_.remove_prefix(word.size());
    if (!word.empty() && !IsDigit(word[0])) return Size::Symbol(word);
    int64_t number = 0;
    const auto result = std::from_chars(begin, end, number);
    is_sound_ &= result.ec == std::errc() && result.ptr == end;
    return number;
  }

  Sizes ReadArguments() {
    Sizes arguments = {ReadSum()};
    while (Take(",")) arguments.push_back(ReadSum());
    is_sound_ &= Take(")");
    return arguments;
  }

  static Size Fold(const Sizes& sizes, Size (*combine)(const Size&, const Size&)) {
    Size result = sizes[0];
    for (size_t i = 1; i < sizes.size(); ++i) result = combine(result, sizes[i]);
    return result;
  }

  std::string_view rest_;
  bool is_sound_ = true;
};

}  // namespace

std::optional<Size> Size::Parse(std::string_view text) {
  if (text.size() > kMaxFormulaLength) return std::nullopt;
  return FormulaReader(text).ReadAll();
}

std::string Size::ToString() const {
  if (!is_named()) return "?";
  const Atom* symbol = SoleAtom(*this, Atom::kSymbol);
  return symbol != nullptr ? symbol->name : Written(*this);
}

std::string ToString(const Sizes& sizes) {
  std::string text = "[";
  for (const Size& size : sizes) text += (text.size() == 1 ? "" : ",") + size.ToString();
  return text + "]";
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
