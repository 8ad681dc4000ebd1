// Windows has no fnmatch, and its own wildcards ignore case and have no sets.
#include <optional>
#include <string_view>

#include "onnxlight/system/program.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {
namespace {

// Takes one character, with the backslash before it, from a pattern that is not empty.
unsigned char TakeLiteral(std::string_view& pattern) {
  if (pattern[0] == '\\' && pattern.size() > 1) pattern.remove_prefix(1);
  const auto literal = static_cast<unsigned char>(pattern[0]);
  pattern.remove_prefix(1);
  return literal;
}

// Takes the set that starts the pattern, and tells whether it has `c`. Nothing if it never ends.
std::optional<bool> TakeSet(std::string_view& pattern, unsigned char c) {
  std::string_view rest = pattern.substr(1);
  const bool is_negated = rest.starts_with('!') || rest.starts_with('^');
  if (is_negated) rest.remove_prefix(1);
  bool is_found = false;
  for (bool is_first = true; !rest.empty(); is_first = false) {
    if (rest[0] == ']' && !is_first) {
      pattern = rest.substr(1);
      return is_found != is_negated;
    }
    const unsigned char low = TakeLiteral(rest);
    const bool is_range = rest.size() > 1 && rest[0] == '-' && rest[1] != ']';
    if (is_range) rest.remove_prefix(1);
    const unsigned char high = is_range ? TakeLiteral(rest) : low;
    is_found |= low <= c && c <= high;
  }
  return std::nullopt;
}

// Takes what stands for one character, and tells whether `c` is such a one.
bool TakeOne(std::string_view& pattern, unsigned char c) {
  if (pattern.empty()) return false;
  if (pattern[0] == '[') {
    if (const std::optional<bool> is_in_set = TakeSet(pattern, c)) return *is_in_set;
  }
  const bool is_any = pattern[0] == '?';
  return TakeLiteral(pattern) == c || is_any;
}

}  // namespace

bool MatchesPattern(const std::string& pattern, const std::string& text) {
  std::string_view rest = pattern;
  // Only the last star ever needs to take more.
  std::optional<std::string_view> after_star;
  size_t star_end = 0;
  for (size_t at = 0; at < text.size();) {
    if (rest.starts_with('*')) {
      rest.remove_prefix(1);
      after_star = rest;
      star_end = at;
    } else if (TakeOne(rest, static_cast<unsigned char>(text[at]))) {
      ++at;
    } else if (after_star) {
      rest = *after_star;
      at = ++star_end;
    } else {
      return false;
    }
  }
  return rest.find_first_not_of('*') == std::string_view::npos;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
