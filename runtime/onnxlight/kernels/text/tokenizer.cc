// onnxruntime's Tokenizer, which skl2onnx writes for scikit-learn's text vectorizers.
#include "onnxlight/kernels/text/operators.h"

#ifdef ONNXLIGHT_HAS_RE2
#include <re2/re2.h>

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/kernels/toolkit/toolkit.h"
#include "onnxlight/wire/utf8.h"
#endif

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text {

#ifdef ONNXLIGHT_HAS_RE2
namespace {

using Tokens = std::vector<std::string_view>;

bool StartsCharacter(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) != 0x80; }

// Past the end of the text, if `place` is at its end.
size_t NextCharacter(std::string_view text, size_t place) {
  ++place;
  while (place < text.size() && !StartsCharacter(text[place])) ++place;
  return place;
}

std::unique_ptr<RE2> CompileLongestMatch(const std::string& source) {
  RE2::Options options(RE2::Quiet);
  options.set_longest_match(true);
  auto pattern = std::make_unique<RE2>(source, options);
  if (pattern->ok()) return pattern;
  Fail(wire::kBadModel,
       {"the pattern ", utils::Quoted(source), " is not valid: ", utils::Quoted(pattern->error())});
}

struct Match {
  size_t begin;
  size_t end;
};

std::optional<Match> FindFrom(const RE2& pattern, std::string_view text, size_t start) {
  re2::StringPiece found;
  if (start > text.size() ||
      !pattern.Match({text.data(), text.size()}, start, text.size(), RE2::UNANCHORED, &found, 1)) {
    return std::nullopt;
  }
  const auto begin = static_cast<size_t>(found.data() - text.data());
  return Match{begin, begin + found.size()};
}

class Tokenizer final : public KernelBase {
 public:
  explicit Tokenizer(Attributes& attrs)
      : padding_(attrs.String("pad_value")),
        least_characters_(attrs.Int("mincharnum")),
        marks_(attrs.Int("mark") != 0) {
    Require(least_characters_ > 0, {"mincharnum must be positive"});
    const std::vector<std::string> separators = attrs.Strings("separators");
    const std::string token = attrs.String("tokenexp", "");
    Require(!separators.empty() || !token.empty(), {"it needs separators or tokenexp"});
    const bool takes_characters =
        separators.empty() ? token == "." : separators == std::vector<std::string>{""};
    if (takes_characters) {
      token_ = CompileLongestMatch("(?s).");
    } else if (separators.empty()) {
      token_ = CompileLongestMatch(token);
    } else {
      for (const std::string& source : separators)
        separators_.push_back(CompileLongestMatch(source));
    }
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireType(x, kString, "X");
    Require(x.rank() == 1 || x.rank() == 2, {"X has rank ", x.rank(), "; expected 1 or 2"});
    if (x.empty())
      return rt.SetOutput(0, rt.Allocate(kString, x.rank() == 1 ? Shape{0} : Shape{x.dim(0), 0}));
    std::vector<Tokens> rows;
    int64_t width = 0;
    for (const std::string& text : x.Values<std::string>()) {
      Require(wire::IsUtf8(text), {"string ", rows.size(), " is not valid UTF-8"});
      rows.push_back(token_ ? Matches(rt, text) : Pieces(rt, text));
      width = std::max<int64_t>(width, std::ssize(rows.back()));
    }
    if (marks_ && width > 0) width += 2;
    Shape shape = x.shape();
    shape.push_back(width);
    auto* out = rt.Output<std::string>(0, shape);
    if (width == 0) return;
    for (Tokens& row : rows) {
      if (marks_) {
        row.insert(row.begin(), "\x02");
        row.emplace_back("\x03");
      }
      row.resize(width, padding_);
      out = std::copy(row.begin(), row.end(), out);
      row = Tokens();
    }
  }

 private:
  bool IsLongEnough(std::string_view token) const {
    return std::ranges::count_if(token, StartsCharacter) >= least_characters_;
  }

  Tokens Matches(RuntimeContext& rt, std::string_view text) const {
    Tokens tokens;
    for (size_t start = 0; const auto match = FindFrom(*token_, text, start);) {
      rt.ThrowIfCancelled();
      const std::string_view token = text.substr(match->begin, match->end - match->begin);
      if (IsLongEnough(token)) {
        tokens.push_back(token);
        start = match->end;
      } else {
        start = NextCharacter(text, match->begin);
      }
    }
    return tokens;
  }

  // Each separator in turn cuts what those before it left.
  Tokens Pieces(RuntimeContext& rt, std::string_view text) const {
    Tokens tokens{text};
    for (const auto& separator : separators_) {
      Tokens pieces;
      for (const std::string_view token : tokens) {
        for (size_t start = 0; start < token.size();) {
          rt.ThrowIfCancelled();
          const Match cut =
              FindFrom(*separator, token, start).value_or(Match{token.size(), token.size()});
          const std::string_view piece = token.substr(start, cut.begin - start);
          if (IsLongEnough(piece)) pieces.push_back(piece);
          // As in onnxruntime, a separator that matches nothing swallows a character.
          start = cut.end > cut.begin ? cut.end : NextCharacter(token, cut.begin);
        }
      }
      tokens = std::move(pieces);
    }
    return tokens;
  }

  std::string padding_;
  int64_t least_characters_;
  bool marks_;
  // It has either of these.
  std::unique_ptr<RE2> token_;
  std::vector<std::unique_ptr<RE2>> separators_;
};

}  // namespace

void RegisterTokenizer() { Register<Tokenizer>("com.microsoft:Tokenizer", {1, 1}); }
#else
void RegisterTokenizer() {}
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::text
