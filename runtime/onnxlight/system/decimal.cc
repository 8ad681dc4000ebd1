#include "onnxlight/system/decimal.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <string>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Takes the digits at the start of `text` off it.
std::string_view TakeDigits(std::string_view& text) {
  size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const std::string_view digits = text.substr(0, count);
  text.remove_prefix(count);
  return digits;
}

bool TakeSymbol(std::string_view& text, char symbol) {
  if (!text.starts_with(symbol)) return false;
  text.remove_prefix(1);
  return true;
}

// Leaves `text` as it is, and returns 0, if it does not start with a whole exponent.
int64_t TakeExponent(std::string_view& text) {
  // More than the digits of any text can make up for.
  constexpr int64_t kEndless = int64_t{1} << 50;
  std::string_view rest = text;
  if (!TakeSymbol(rest, 'e') && !TakeSymbol(rest, 'E')) return 0;
  const bool negative = !TakeSymbol(rest, '+') && TakeSymbol(rest, '-');
  const std::string_view digits = TakeDigits(rest);
  if (digits.empty()) return 0;
  int64_t exponent = 0;
  for (const char digit : digits) exponent = std::min(exponent * 10 + (digit - '0'), kEndless);
  text = rest;
  return negative ? -exponent : exponent;
}

template <class Real>
size_t ReadDecimalWith(std::string_view text, Real& value, Real (*convert)(const char*, char**)) {
  std::string_view rest = text;
  const bool negative = TakeSymbol(rest, '-');
  const std::string_view whole = TakeDigits(rest);
  const std::string_view fraction = TakeSymbol(rest, '.') ? TakeDigits(rest) : "";
  if (whole.empty() && fraction.empty()) return 0;
  const int64_t exponent = TakeExponent(rest) - static_cast<int64_t>(fraction.size());
  const size_t length = text.size() - rest.size();
#ifdef __cpp_lib_to_chars
  // It is faster, but gives no value for a number that is out of range.
  if (std::from_chars(text.data(), text.data() + length, value).ec == std::errc()) return length;
#endif
  // The point is all that the locale changes, so the C library gets none.
  std::string plain = negative ? "-" : "";
  plain.append(whole).append(fraction).append("e").append(std::to_string(exponent));
  value = convert(plain.c_str(), nullptr);
  return length;
}

}  // namespace

size_t ReadDecimal(std::string_view text, double& value) {
  return ReadDecimalWith(text, value, std::strtod);
}

size_t ReadDecimal(std::string_view text, float& value) {
  return ReadDecimalWith(text, value, std::strtof);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
