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

// A number for each symbol, such as {{"batch", 1}}.
using SymbolValues = std::map<std::string, int64_t, std::less<>>;

// A number, a formula of symbols such as `past + new`, or unknown, which is the default. Symbols
// are never negative. Formulas have a canonical form, so `2 * (a + b)` equals `b * 2 + a + a`.
// Arithmetic never fails: an unknown operand, an overflow, a division by 0 or a very long formula
// gives unknown. Threads may share a Size.
class ONNX_LIGHT_ANALYSIS_API Size {
 public:
  // What least() returns where no bound is known.
  static constexpr int64_t kUnbounded = INT64_MIN;

  Size() = default;
  template <std::integral T>
  Size(T number) : number_(static_cast<int64_t>(number)), is_number_(true) {}
  // Makes a symbol. The name may be any text, and is not read as a formula.
  static Size Symbol(std::string_view name);
  // Makes a symbol for a size that has no name, such as a count that depends on data. `id` must be
  // positive.
  static Size Anonymous(uint64_t id);
  // Reads integers, names, + - * // %, min(), max() and parentheses, which mean what they do in
  // Python. Returns nothing for other text.
  static std::optional<Size> Parse(std::string_view text);

  // Whether it is a plain number.
  bool is_number() const { return is_number_; }
  // Whether it is a number or a formula.
  bool is_known() const { return is_number_ || formula_ != nullptr; }
  // Whether it is known and has no anonymous symbol, so that the sizes of the inputs decide it.
  bool is_named() const { return is_known() && newest_anonymous() == 0; }
  // The result has a meaning only if is_number().
  int64_t number() const { return number_; }
  // Returns a number that it is never below, or kUnbounded if none is known.
  int64_t least() const { return number_; }
  // Returns the same size with a lower bound that the caller vouches for.
  Size AtLeast(int64_t bound) const;
  // Returns the largest id of an anonymous symbol in it, or 0.
  uint64_t newest_anonymous() const;
  // Returns the names of its symbols, sorted.
  std::vector<std::string> Symbols() const;
  // Returns the number that it has for these values, or nothing if they do not settle it.
  std::optional<int64_t> Evaluate(const SymbolValues& values) const;
  // Returns the text that Parse reads, or "?" unless is_named().
  std::string ToString() const;

  // Whether both have the same form, as two unknown sizes do. To ask whether two axes have the same
  // size, use SurelyEqual.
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

// A shape, or the elements of a small tensor of integers.
using Sizes = std::vector<Size>;

// The sum, the difference and the product.
ONNX_LIGHT_ANALYSIS_API Size operator+(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size operator-(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size operator*(const Size& a, const Size& b);
// Divides and rounds down, as `//` does in Python.
ONNX_LIGHT_ANALYSIS_API Size FloorDiv(const Size& a, const Size& b);
// Divides and rounds up. `b` must be positive.
inline Size CeilDiv(const Size& a, const Size& b) { return FloorDiv(a + b - 1, b); }
// The remainder of FloorDiv, which has the sign of `b`.
inline Size FloorMod(const Size& a, const Size& b) { return a - b * FloorDiv(a, b); }
// The smaller and the larger of two sizes.
ONNX_LIGHT_ANALYSIS_API Size Min(const Size& a, const Size& b);
ONNX_LIGHT_ANALYSIS_API Size Max(const Size& a, const Size& b);
// Returns the size to which two axes broadcast. Either may turn out to be 1, and 0 wins over 1, so
// two symbols give `max(a, b) * min(a, b, 1)`.
ONNX_LIGHT_ANALYSIS_API Size BroadcastSize(const Size& a, const Size& b);
// Returns the product of the entries from `begin` up to, but not including, `end`.
ONNX_LIGHT_ANALYSIS_API Size Product(const Sizes& sizes, size_t begin = 0, size_t end = SIZE_MAX);

// These return true only for what holds whatever the symbols are. False means "not proved".
inline bool SurelyEqual(const Size& a, const Size& b) { return a.is_known() && a == b; }
ONNX_LIGHT_ANALYSIS_API bool SurelyAtMost(const Size& a, const Size& b);
inline bool SurelyLess(const Size& a, const Size& b) { return SurelyAtMost(a + 1, b); }
inline bool SurelyDiffer(const Size& a, const Size& b) {
  if (a.is_number() && b.is_number()) return a.number() != b.number();
  return SurelyLess(a, b) || SurelyLess(b, a);
}
// Whether `size` is surely 0 whenever `cause` is. Neither may be negative.
ONNX_LIGHT_ANALYSIS_API bool SurelyVanishesWith(const Size& size, const Size& cause);

// Returns text such as "[batch,3,?]".
ONNX_LIGHT_ANALYSIS_API std::string ToString(const Sizes& sizes);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
