// Integers that may depend on the sizes of a model's inputs.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {

struct Formula;

using SymbolValues = std::map<std::string, int64_t, std::less<>>;

// A number, a formula of symbols such as `past + new`, or unknown. Symbols are never negative.
// Formulas have a canonical form, so `2 * (a + b)` equals `b * 2 + a + a`. Arithmetic never fails:
// an unknown operand, an overflow, a division by 0 or a very long formula gives unknown.
// Threads may share a Size.
class ONNX_LIGHT_ANALYSIS_API Size {
 public:
  static constexpr int64_t kUnbounded = INT64_MIN;

  Size() = default;
  template <std::integral T>
  Size(T number) : number_(static_cast<int64_t>(number)), is_number_(true) {}
  // Any text is a name here.
  static Size Symbol(std::string_view name);
  // Stands for a size that has no name, such as a count that depends on data. `id` is positive.
  static Size Anonymous(uint64_t id);
  // Reads integers, names, + - * // %, min(), max() and parentheses, which mean what they do in
  // Python. Nothing for other text.
  static std::optional<Size> Parse(std::string_view text);

  bool is_number() const { return is_number_; }
  // A number, or any formula.
  bool is_known() const { return is_number_ || formula_ != nullptr; }
  // Known, and with no anonymous symbol: the sizes of the model's inputs decide it.
  bool is_named() const { return is_known() && newest_anonymous() == 0; }
  // Only of a number.
  int64_t number() const { return number_; }
  // It is never less; kUnbounded if no bound is known.
  int64_t least() const { return number_; }
  // The same size, from a caller who knows a bound.
  Size AtLeast(int64_t bound) const;
  // The largest id of an anonymous symbol in it, or 0.
  uint64_t newest_anonymous() const;
  // The names in it, sorted.
  std::vector<std::string> Symbols() const;
  // Nothing if it needs a symbol that `values` lacks.
  std::optional<int64_t> Evaluate(const SymbolValues& values) const;
  // As Parse reads it; "?" unless is_named().
  std::string ToString() const;

  // Whether both have one form, as two unknown sizes do. To ask about axes, use SurelyEqual.
  bool operator==(const Size& other) const {
    if (formula_ == nullptr || other.formula_ == nullptr) {
      return formula_ == other.formula_ && is_number_ == other.is_number_ &&
             (!is_number_ || number_ == other.number_);
    }
    return formula_ == other.formula_ || HasFormulaOf(other);
  }

 private:
  friend struct Formula;

  bool HasFormulaOf(const Size& other) const;

  int64_t number_ = kUnbounded;  // Or else the lower bound.
  std::shared_ptr<const Formula> formula_;
  bool is_number_ = false;
};

using Sizes = std::vector<Size>;

ONNX_LIGHT_ANALYSIS_API Size operator+(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size operator-(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size operator*(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size FloorDiv(const Size& a, const Size& b);
// `b` is positive.
inline Size CeilDiv(const Size& a, const Size& b) { return FloorDiv(a + b - 1, b); }
// With the sign of `b`.
inline Size FloorMod(const Size& a, const Size& b) { return a - b * FloorDiv(a, b); }
ONNX_LIGHT_ANALYSIS_API Size Min(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size Max(const Size& a, const Size& b);
// The size of two axes that broadcast. Either may turn out to be 1, and 0 wins over 1, so two
// symbols give `max(a, b) * min(a, b, 1)`.
ONNX_LIGHT_ANALYSIS_API Size BroadcastSize(const Size& a, const Size& b);
// Of the entries from `begin` up to `end`.
ONNX_LIGHT_ANALYSIS_API Size Product(const Sizes& sizes, size_t begin = 0, size_t end = SIZE_MAX);

// True only for what holds whatever the symbols are. False means "not proved".
inline bool SurelyEqual(const Size& a, const Size& b) { return a.is_known() && a == b; }
ONNX_LIGHT_ANALYSIS_API bool SurelyAtMost(const Size& a, const Size& b);
inline bool SurelyLess(const Size& a, const Size& b) { return SurelyAtMost(a + 1, b); }
inline bool SurelyDiffer(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) return a.number() != b.number();
  return SurelyLess(a, b) || SurelyLess(b, a);
}
// Whether `size` is 0 whenever `cause` is. Neither is negative.
ONNX_LIGHT_ANALYSIS_API bool SurelyVanishesWith(const Size& size, const Size& cause);

// Such as "[batch,3,?]".
ONNX_LIGHT_ANALYSIS_API std::string ToString(const Sizes& sizes);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
