#include "onnxlight/analysis/check/spelling.h"

#include <algorithm>

#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {
namespace {

std::string Folded(std::string_view name) {
  std::string folded(name);
  for (char& c : folded) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return folded;
}

// A slip adds, drops or changes a letter, or swaps two neighbours.
size_t CountSlips(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> slips(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        slips[i][j] = i + j;
        continue;
      }
      const size_t changed = slips[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      slips[i][j] = std::min({changed, slips[i - 1][j] + 1, slips[i][j - 1] + 1});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        slips[i][j] = std::min(slips[i][j], slips[i - 2][j - 2] + 1);
      }
    }
  }
  return slips[a.size()][b.size()];
}

}  // namespace

std::string Suggestion(std::string_view name, const std::vector<std::string_view>& candidates) {
  constexpr size_t kLongestName = 64;  // Past any real name; it bounds the quadratic work.
  if (name.size() > kLongestName) return "";
  const std::string folded = Folded(name);
  // One slip is believable in any name, and one more for every six letters.
  size_t fewest = 2 + name.size() / 6;
  std::string_view best;
  for (const std::string_view candidate : candidates) {
    if (candidate.size() > kLongestName || candidate == name) continue;
    const size_t slips = CountSlips(folded, Folded(candidate));
    // Among equals, one of the same length is likelier, since a swap is a common slip.
    const bool is_likelier = slips == fewest && !best.empty() && best.size() != name.size() &&
                             candidate.size() == name.size();
    if (slips >= fewest && !is_likelier) continue;
    fewest = slips;
    best = candidate;
  }
  return best.empty() ? "" : "; did you mean " + utils::Quoted(best) + "?";
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
