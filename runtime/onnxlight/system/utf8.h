#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Decodes the character that starts non-empty `text`. Returns its length, or 0 if it is malformed.
inline size_t DecodeUtf8(std::string_view text, uint32_t& code) {
  code = static_cast<uint8_t>(text[0]);
  if (code < 0x80) return 1;
  if (code < 0xC2 || code > 0xF4) return 0;
  const size_t length = code < 0xE0 ? 2 : code < 0xF0 ? 3 : 4;
  if (text.size() < length) return 0;
  code &= 0x7FU >> length;
  for (size_t i = 1; i < length; ++i) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if ((byte & 0xC0) != 0x80) return 0;
    code = code << 6 | (byte & 0x3F);
  }
  const bool overlong = (length == 3 && code < 0x800) || (length == 4 && code < 0x10000);
  const bool surrogate = code >= 0xD800 && code < 0xE000;
  return overlong || surrogate || code > 0x10FFFF ? 0 : length;
}

inline bool IsUtf8(std::string_view text) {
  uint32_t code = 0;
  while (!text.empty()) {
    const size_t length = DecodeUtf8(text, code);
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
