#include "onnxlight/text/scalars.h"

#include <bit>
#include <charconv>
#include <limits>
#include <optional>

#include "onnxlight/system/decimal.h"
#include "onnxlight/text/field_name.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

uint64_t TakeUnsigned(Tokenizer& tokens, uint64_t most) {
  if (tokens.kind() != Tokenizer::kInteger) tokens.FailExpecting("an integer");
  std::string_view digits = tokens.token();
  int base = 10;
  if (digits.size() > 1 && digits[0] == '0') base = LowerCaseOf(digits[1]) == 'x' ? 16 : 8;
  if (base == 16) digits.remove_prefix(2);
  uint64_t value = 0;
  const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), value, base);
  if (read.ec != std::errc() || value > most) {
    tokens.Fail({"the integer ", utils::Quoted(tokens.token()), " is out of range"});
  }
  tokens.Advance();
  return value;
}

uint64_t TakeSigned(Tokenizer& tokens, uint64_t most) {
  return tokens.Accept('-') ? 0 - TakeUnsigned(tokens, most + 1) : TakeUnsigned(tokens, most);
}

uint64_t TakeBool(Tokenizer& tokens) {
  if (tokens.kind() == Tokenizer::kInteger) return TakeUnsigned(tokens, 1);
  const std::string_view word = tokens.token();
  const bool is_true = word == "true" || word == "True" || word == "t";
  const bool is_false = word == "false" || word == "False" || word == "f";
  if (!is_true && !is_false) tokens.FailExpecting("true or false");
  tokens.Advance();
  return is_true ? 1 : 0;
}

uint64_t TakeEnumValue(Tokenizer& tokens, const wire::FieldEntry& field) {
  const wire::EnumTable& table = field.enumeration();
  if (tokens.kind() != Tokenizer::kWord) {
    const auto number = static_cast<int>(TakeSigned(tokens, INT32_MAX));
    if (field.Is(wire::kClosedEnum) && table.Find(number) == nullptr) {
      tokens.Fail({table.name, " has no value ", number});
    }
    return static_cast<uint32_t>(number);
  }
  const wire::EnumValue* value = table.Find(tokens.token());
  if (value == nullptr) tokens.Fail({table.name, " has no value ", utils::Quoted(tokens.token())});
  tokens.Advance();
  return static_cast<uint32_t>(value->number);
}

std::optional<double> RealNamed(std::string_view word) {
  if (EqualsInLowerCase(word, "inf") || EqualsInLowerCase(word, "infinity")) {
    return std::numeric_limits<double>::infinity();
  }
  if (EqualsInLowerCase(word, "nan")) return std::numeric_limits<double>::quiet_NaN();
  return std::nullopt;
}

double TakeReal(Tokenizer& tokens) {
  const bool negative = tokens.Accept('-');
  const std::string_view word = tokens.token();
  const bool decimal = tokens.kind() == Tokenizer::kInteger && (word == "0" || word[0] != '0');
  double value = 0;
  if (decimal || tokens.kind() == Tokenizer::kReal) {
    wire::ReadDecimal(word, value);
  } else if (const std::optional<double> named = RealNamed(word)) {
    value = *named;
  } else {
    tokens.FailExpecting("a decimal number");
  }
  tokens.Advance();
  return negative ? -value : value;
}

}  // namespace

uint64_t TakeScalar(Tokenizer& tokens, const wire::FieldEntry& field) {
  switch (field.type) {
    case wire::Type::kFloat:
      // Through a double, as libprotobuf rounds it.
      return std::bit_cast<uint32_t>(static_cast<float>(TakeReal(tokens)));
    case wire::Type::kDouble:
      return std::bit_cast<uint64_t>(TakeReal(tokens));
    case wire::Type::kBool:
      return TakeBool(tokens);
    case wire::Type::kEnum:
      return TakeEnumValue(tokens, field);
    case wire::Type::kUint32:
    case wire::Type::kFixed32:
      return TakeUnsigned(tokens, UINT32_MAX);
    case wire::Type::kUint64:
    case wire::Type::kFixed64:
      return TakeUnsigned(tokens, UINT64_MAX);
    default:
      return TakeSigned(tokens, field.width == 4 ? INT32_MAX : INT64_MAX);
  }
}

void SkipScalar(Tokenizer& tokens) {
  const bool negative = tokens.Accept('-');
  const bool is_number = tokens.kind() == Tokenizer::kInteger || tokens.kind() == Tokenizer::kReal;
  const bool is_word =
      tokens.kind() == Tokenizer::kWord && (!negative || RealNamed(tokens.token()));
  if (!is_number && !is_word) tokens.FailExpecting("a value");
  tokens.Advance();
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
