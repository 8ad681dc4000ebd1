#include "words.h"

#include <utf8proc.h>

#include <cctype>
#include <stdexcept>

namespace {

// Returns the code points, with each accent apart from its letter.
std::vector<int32_t> Decompose(const std::string& text) {
  const auto decompose = [&](std::vector<int32_t>& codes) {
    return utf8proc_decompose(reinterpret_cast<const uint8_t*>(text.data()), std::ssize(text),
                              codes.data(), std::ssize(codes), UTF8PROC_DECOMPOSE);
  };
  std::vector<int32_t> codes;
  const utf8proc_ssize_t count = decompose(codes);  // With no room, it only counts.
  if (count < 0) throw std::runtime_error("the text is not UTF-8");
  codes.resize(static_cast<size_t>(count));
  decompose(codes);
  return codes;
}

bool IsChinese(int32_t code) {
  constexpr int32_t kRanges[][2] = {{0x3400, 0x4DBF},   {0x4E00, 0x9FFF},   {0xF900, 0xFAFF},
                                    {0x20000, 0x2A6DF}, {0x2A700, 0x2B81F}, {0x2B920, 0x2CEAF},
                                    {0x2F800, 0x2FA1F}};
  for (const auto& [first, last] : kRanges) {
    if (code >= first && code <= last) return true;
  }
  return false;
}

}  // namespace

std::vector<Word> SplitIntoWords(const std::string& text) {
  std::vector<Word> words;
  bool is_in_word = false;
  for (const int32_t code : Decompose(text)) {
    const std::string category = utf8proc_category_string(code);
    if (category[0] == 'Z' || code == '\t' || code == '\n' || code == '\r') {
      is_in_word = false;
      continue;
    }
    const bool is_invisible = category == "Cc" || category == "Cf" || category == "Co";
    const bool is_accent = category == "Mn";
    if (is_invisible || is_accent || code == 0xFFFD) continue;

    const bool is_punctuation = category[0] == 'P' || (code < 0x80 && std::ispunct(code) != 0);
    const bool stands_alone = is_punctuation || IsChinese(code);
    if (stands_alone || !is_in_word) words.emplace_back();
    is_in_word = !stands_alone;

    uint8_t bytes[4];
    words.back().text.append(bytes, bytes + utf8proc_encode_char(utf8proc_tolower(code), bytes));
    ++words.back().characters;
  }
  return words;
}
