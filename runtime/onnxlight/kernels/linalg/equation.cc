#include "onnxlight/kernels/linalg/equation.h"

#include <array>
#include <string>

#include "absl/strings/str_split.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr std::string_view kLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

Subscripts ParseTerm(std::string_view term) {
  Subscripts subscripts;
  for (std::string_view rest = term; !rest.empty();) {
    if (const size_t letter = kLetters.find(rest[0]); letter != std::string_view::npos) {
      subscripts.letters.push_back(static_cast<int64_t>(letter));
      rest.remove_prefix(1);
    } else if (rest.starts_with("...") && !subscripts.ellipsis) {
      subscripts.ellipsis = subscripts.letters.rank();
      rest.remove_prefix(3);
    } else {
      Fail({"the term ", utils::Quoted(term),
            " of the equation may have only letters and one ellipsis"});
    }
  }
  return subscripts;
}

}  // namespace

Shape Subscripts::Labels(int ellipsis_rank) const {
  if (!ellipsis) return letters;
  Shape labels = letters.Slice(0, *ellipsis);
  for (int i = ellipsis_rank - 1; i >= 0; --i) labels.push_back(kLetterCount + i);
  labels.append(letters.Slice(*ellipsis, letters.rank()));
  return labels;
}

Equation::Equation(std::string_view text) {
  std::string compact(text);
  std::erase(compact, ' ');
  const size_t arrow = compact.find("->");
  const std::vector<std::string> terms = absl::StrSplit(compact.substr(0, arrow), ',');
  std::array<int64_t, kLetterCount> uses{};
  for (const std::string& term : terms) {
    inputs.push_back(ParseTerm(term));
    for (const int64_t letter : inputs.back().letters) ++uses[letter];
  }
  if (arrow == std::string::npos) {
    output.ellipsis = 0;
    for (int letter = 0; letter < kLetterCount; ++letter) {
      if (uses[letter] == 1) output.letters.push_back(letter);
    }
    return;
  }
  output = ParseTerm(compact.substr(arrow + 2));
  for (const int64_t letter : output.letters) {
    if (uses[letter] == 0) {
      Fail({"the output of the equation has ", NameOfLabel(letter), " twice, or no input has it"});
    }
    uses[letter] = 0;
  }
}

std::string NameOfLabel(int64_t label) {
  return label < kLetterCount ? utils::Quoted(kLetters.substr(label, 1))
                              : "an axis of the ellipsis";
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
