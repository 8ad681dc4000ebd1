#include "onnxlight/json/base64.h"

#include <array>
#include <cstdint>

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

constexpr std::string_view kAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr uint8_t kNoSextet = 0x80;

constexpr auto kSextets = [] {
  std::array<uint8_t, 256> sextets{};
  sextets.fill(kNoSextet);
  for (uint8_t i = 0; i < 64; ++i) sextets[static_cast<uint8_t>(kAlphabet[i])] = i;
  sextets['-'] = sextets['+'];
  sextets['_'] = sextets['/'];
  return sextets;
}();

void EncodeGroups(const char* in, size_t count, char* out) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(in);
  for (; count != 0; --count, bytes += 3, out += 4) {
    const uint32_t bits = bytes[0] << 16 | bytes[1] << 8 | bytes[2];
    out[0] = kAlphabet[bits >> 18];
    out[1] = kAlphabet[bits >> 12 & 63];
    out[2] = kAlphabet[bits >> 6 & 63];
    out[3] = kAlphabet[bits & 63];
  }
}

bool DecodeGroups(const char* in, size_t count, char* out) {
  const auto* text = reinterpret_cast<const uint8_t*>(in);
  uint32_t seen = 0;
  for (; count != 0; --count, text += 4, out += 3) {
    const uint32_t a = kSextets[text[0]];
    const uint32_t b = kSextets[text[1]];
    const uint32_t c = kSextets[text[2]];
    const uint32_t d = kSextets[text[3]];
    seen |= a | b | c | d;
    out[0] = static_cast<char>(a << 2 | b >> 4);
    out[1] = static_cast<char>(b << 4 | c >> 2);
    out[2] = static_cast<char>(c << 6 | d);
  }
  return (seen & kNoSextet) == 0;
}

}  // namespace

void AppendBase64(std::string_view bytes, std::string& out) {
  const size_t groups = bytes.size() / 3;
  const size_t start = out.size();
  out.resize(start + groups * 4);
  EncodeGroups(bytes.data(), groups, out.data() + start);
  char last[3] = {};
  const size_t left = bytes.copy(last, 2, groups * 3);
  if (left == 0) return;
  char digits[4];
  EncodeGroups(last, 1, digits);
  out.append(digits, left + 1).append(3 - left, '=');
}

std::optional<std::string> DecodeBase64(std::string_view text) {
  if (text.size() % 4 == 0 && text.ends_with('=')) text.remove_suffix(text.ends_with("==") ? 2 : 1);
  const size_t groups = text.size() / 4;
  char last[4] = {'A', 'A', 'A', 'A'};
  const size_t left = text.copy(last, 3, groups * 4);
  std::string bytes(groups * 3 + 3, '\0');
  if (left == 1 || !DecodeGroups(text.data(), groups, bytes.data()) ||
      !DecodeGroups(last, 1, bytes.data() + groups * 3)) {
    return std::nullopt;
  }
  bytes.resize(groups * 3 + left * 3 / 4);
  return bytes;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
