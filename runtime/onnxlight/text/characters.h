// The text format's classes of characters, which no locale changes. Internal to onnxlight.
#pragma once

#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::text {

inline constexpr std::string_view kDigits = "0123456789";
inline constexpr std::string_view kHexDigits = "0123456789abcdefABCDEF";

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }
inline bool IsLetter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_';
}
inline bool IsUrlCharacter(char c) {
  constexpr std::string_view kMarks = "-.~!$&()*+,;=%/";
  return IsLetter(c) || IsDigit(c) || kMarks.find(c) != std::string_view::npos;
}
inline char LowerCaseOf(char c) {
  return c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
