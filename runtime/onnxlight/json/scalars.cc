#include "onnxlight/json/scalars.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>

#include "onnxlight/json/forms.h"
#include "onnxlight/system/decimal.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

using wire::FieldEntry;
using wire::Type;

// The parts of -DIGITS.DIGITSe-DIGITS.
struct Numeral {
  bool is_negative = false;
  std::string_view whole;
  std::string_view fraction;
  int64_t exponent = 0;
};

std::string_view TakeDigits(std::string_view& text) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// True for a minus.
bool TakeSign(std::string_view& text) {
  const bool is_minus = text.starts_with('-');
  if (is_minus || text.starts_with('+')) text.remove_prefix(1);
  return is_minus;
}

std::optional<Numeral> SplitNumeral(std::string_view text) {
  Numeral numeral;
  numeral.is_negative = TakeSign(text);
  numeral.whole = TakeDigits(text);
  if (text.starts_with('.')) {
    text.remove_prefix(1);
    numeral.fraction = TakeDigits(text);
  }
  if (numeral.whole.empty() && numeral.fraction.empty()) return std::nullopt;
  if (text.starts_with('e') || text.starts_with('E')) {
    text.remove_prefix(1);
    const int sign = TakeSign(text) ? -1 : 1;
    const std::string_view digits = TakeDigits(text);
    if (digits.empty()) return std::nullopt;
    // More than any text has digits, so the verdict is that of the true exponent.
    constexpr int64_t kHuge = int64_t{1} << 50;
    for (const char c : digits) numeral.exponent = std::min(numeral.exponent * 10 + c - '0', kHuge);
    numeral.exponent *= sign;
  }
  if (!text.empty()) return std::nullopt;
  return numeral;
}

[[noreturn]] void FailOutOfRange(std::string_view text, const FieldEntry& field,
                                 const Lexer& lexer) {
  const char* kind = IsUnsigned(field.type) ? "an unsigned integer" : "a signed integer";
  if (field.type == Type::kFloat || field.type == Type::kDouble) kind = "a float";
  lexer.Fail(
      {utils::Quoted(text), " is out of range for ", kind, " of ", field.width * 8, " bits"});
}

// By digits, since a double would round what has over 53 bits, such as 9.223372036854775807e18.
uint64_t IntegerOf(std::string_view text, const FieldEntry& field, const Lexer& lexer) {
  const std::optional<Numeral> numeral = SplitNumeral(text);
  if (!numeral) lexer.Fail({utils::Quoted(text), " is not an integer"});
  uint64_t highest = ~uint64_t{0} >> (64 - 8 * field.width);
  if (!IsUnsigned(field.type)) {
    highest = highest / 2 + (numeral->is_negative ? 1 : 0);
  } else if (numeral->is_negative) {
    highest = 0;
  }
  uint64_t magnitude = 0;
  const auto append = [&](uint64_t digit) {
    if (digit > highest || magnitude > (highest - digit) / 10) FailOutOfRange(text, field, lexer);
    magnitude = magnitude * 10 + digit;
  };
  int64_t before_point = static_cast<int64_t>(numeral->whole.size()) + numeral->exponent;
  for (const std::string_view digits : {numeral->whole, numeral->fraction}) {
    for (const char c : digits) {
      if (before_point-- > 0) {
        append(static_cast<uint64_t>(c - '0'));
      } else if (c != '0') {
        lexer.Fail({utils::Quoted(text), " is not an integer"});
      }
    }
  }
  for (; before_point > 0 && magnitude != 0; --before_point) append(0);
  return numeral->is_negative ? 0 - magnitude : magnitude;
}

template <class Real>
uint64_t BitsOfReal(double value) {
  using Bits = std::conditional_t<sizeof(Real) == 4, uint32_t, uint64_t>;
  return std::bit_cast<Bits>(static_cast<Real>(value));
}

// A float too is read as a double first: other writers choose their digits for that.
double RealOf(std::string_view text, const FieldEntry& field, const Lexer& lexer) {
  if (text == "NaN") return std::numeric_limits<double>::quiet_NaN();
  if (text == "Infinity") return std::numeric_limits<double>::infinity();
  if (text == "-Infinity") return -std::numeric_limits<double>::infinity();
  double value = 0;
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  const std::string_view numeral = text.substr(has_plus ? 1 : 0);
  if (numeral.empty() || wire::ReadDecimal(numeral, value) != numeral.size()) {
    lexer.Fail({utils::Quoted(text), R"( is not a number, "NaN", "Infinity" or "-Infinity")"});
  }
  constexpr double kRoundsToFloatInfinity = 0x1.ffffffp127;
  if (std::isinf(value) || (field.width == 4 && std::abs(value) >= kRoundsToFloatInfinity)) {
    FailOutOfRange(text, field, lexer);
  }
  return value;
}

bool EqualsLoosely(std::string_view a, std::string_view b) {
  const auto fold = [](char c) {
    if (c == '-') return '_';
    return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  };
  return std::ranges::equal(a, b, {}, fold, fold);
}

bool ReadBool(Lexer& lexer, const ParseOptions& options) {
  const Lexer::Kind kind = lexer.Peek();
  if (kind == Lexer::kTrue || kind == Lexer::kFalse) {
    lexer.SkipValue();
    return kind == Lexer::kTrue;
  }
  if (kind == Lexer::kString && options.allow_legacy_nonconformant_behavior) {
    const std::string_view text = lexer.TakeString();
    const auto matches = [&](std::string_view word) { return EqualsLoosely(text, word); };
    if (std::ranges::any_of(std::array{"true", "t", "yes", "y", "1"}, matches)) return true;
    if (std::ranges::any_of(std::array{"false", "f", "no", "n", "0"}, matches)) return false;
  }
  lexer.FailExpecting("true or false");
}

const wire::EnumValue* FindEnumValue(const wire::EnumTable& type, std::string_view name,
                                     const ParseOptions& options) {
  if (const wire::EnumValue* exact = type.Find(name)) return exact;
  for (size_t i = 0; i < type.count && options.case_insensitive_enum_parsing; ++i) {
    if (EqualsLoosely(type.values[i].name, name)) return &type.values[i];
  }
  return nullptr;
}

std::optional<uint64_t> EnumOf(std::string_view text, const FieldEntry& field, const Lexer& lexer,
                               const ParseOptions& options) {
  const wire::EnumTable& type = field.enumeration();
  if (const wire::EnumValue* value = FindEnumValue(type, text, options)) {
    return static_cast<uint64_t>(int64_t{value->number});
  }
  if (SplitNumeral(text)) {
    const uint64_t bits = IntegerOf(text, field, lexer);
    if (!IsUnknownToEnum(field, bits) || options.allow_legacy_nonconformant_behavior) return bits;
  }
  if (options.ignore_unknown_fields) return std::nullopt;
  lexer.Fail({type.name, " has no value ", utils::Quoted(text)});
}

}  // namespace

std::optional<uint64_t> ReadScalar(Lexer& lexer, const FieldEntry& field,
                                   const ParseOptions& options) {
  if (field.type == Type::kBool) return ReadBool(lexer, options) ? 1 : 0;
  const Lexer::Kind kind = lexer.Peek();
  if (kind == Lexer::kNull && IsNullValue(field)) {
    lexer.SkipValue();
    return 0;
  }
  if (field.type == Type::kEnum && kind != Lexer::kString && kind != Lexer::kNumber) {
    lexer.FailExpecting("the name or number of a value");
  }
  const std::string_view text = kind == Lexer::kString ? lexer.TakeString() : lexer.TakeNumber();
  if (field.type == Type::kEnum) return EnumOf(text, field, lexer, options);
  if (field.type == Type::kFloat) return BitsOfReal<float>(RealOf(text, field, lexer));
  if (field.type == Type::kDouble) return BitsOfReal<double>(RealOf(text, field, lexer));
  return IntegerOf(text, field, lexer);
}

uint64_t ScalarKeyOf(std::string_view key, const FieldEntry& field, const Lexer& lexer) {
  if (field.type != Type::kBool) return IntegerOf(key, field, lexer);
  if (key != "true" && key != "false") lexer.FailExpecting(R"("true" or "false")");
  return key == "true" ? 1 : 0;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
