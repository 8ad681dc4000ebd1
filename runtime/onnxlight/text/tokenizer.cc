#include "onnxlight/text/tokenizer.h"

#include <algorithm>
#include <charconv>

#include "onnxlight/text/characters.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

int CutToInt(int64_t count) { return static_cast<int>(std::min<int64_t>(count, INT32_MAX)); }

// Takes up to `most` digits, and returns how many there were.
size_t TakeDigits(std::string_view& text, size_t most, int base, uint32_t& value) {
  const char* end = text.data() + std::min(most, text.size());
  const auto count =
      static_cast<size_t>(std::from_chars(text.data(), end, value, base).ptr - text.data());
  text.remove_prefix(count);
  return count;
}

void AppendUtf8(std::string& out, uint32_t code) {
  const int extra = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  constexpr uint32_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLeads[extra] | code >> (6 * extra));
  for (int i = extra; i-- > 0;) out += static_cast<char>(0x80 | (code >> (6 * i) & 0x3F));
}

}  // namespace

Tokenizer::Tokenizer(std::string_view input, io::ErrorCollector* errors)
    : input_(input), errors_(errors) {
  if (input.starts_with("\xEF\xBB\xBF")) position_ = 3;
  if (input.starts_with("\xFF\xFE") || input.starts_with("\xFE\xFF")) {
    Fail({"the text is UTF-16; save it as UTF-8"});
  }
  Advance();
}

Tokenizer::Place Tokenizer::PlaceOfToken() const {
  constexpr int kTabWidth = 8;
  Place place = last_warning_;
  for (; place.offset < start_; ++place.offset) {
    const char c = input_[place.offset];
    place.column += c == '\t' ? kTabWidth - place.column % kTabWidth : 1;
    if (c != '\n') continue;
    ++place.line;
    place.column = 0;
  }
  return place;
}

void Tokenizer::Warn(std::initializer_list<wire::Piece> cause) {
  if (errors_ == nullptr) return;
  last_warning_ = PlaceOfToken();
  errors_->RecordWarning(CutToInt(last_warning_.line), CutToInt(last_warning_.column),
                         wire::Concat(cause));
}

void Tokenizer::Fail(std::initializer_list<wire::Piece> cause) const {
  const Place place = PlaceOfToken();
  const std::string text = wire::Concat(cause);
  if (errors_ != nullptr) errors_->RecordError(CutToInt(place.line), CutToInt(place.column), text);
  // Compilers' messages count bytes, and editors follow them.
  const size_t byte_in_line = start_ - (input_.substr(0, start_).rfind('\n') + 1);
  throw utils::ParseError(wire::Concat({place.line + 1, ":", byte_in_line + 1, ": ", text}), start_,
                          "");
}

void Tokenizer::FailExpecting(std::string_view expected) const {
  Fail({"expected ", expected, ", but found ",
        kind_ == kEnd ? "the end; the text is truncated" : utils::Quoted(token().substr(0, 40))});
}

bool Tokenizer::SkipOne(std::string_view characters) {
  const bool found = characters.find(Peek()) != std::string_view::npos;
  if (found) ++position_;
  return found;
}

bool Tokenizer::SkipAll(std::string_view characters) {
  const size_t before = position_;
  position_ = std::min(input_.find_first_not_of(characters, position_), input_.size());
  return position_ != before;
}

void Tokenizer::SkipSpaceAndComments() {
  while (SkipAll(" \t\r\n\v\f") || Peek() == '#') {
    if (Peek() == '#') position_ = std::min(input_.find_first_of("\r\n", position_), input_.size());
  }
}

void Tokenizer::Advance() {
  SkipSpaceAndComments();
  start_ = position_;
  const char first = Peek();
  if (position_ == input_.size()) {
    kind_ = kEnd;
  } else if (IsLetter(first)) {
    while (IsLetter(Peek()) || IsDigit(Peek())) ++position_;
    kind_ = kWord;
  } else if (IsDigit(first) ||
             (first == '.' && position_ + 1 < input_.size() && IsDigit(input_[position_ + 1]))) {
    kind_ = ScanNumber();
    if (IsLetter(Peek()) || IsDigit(Peek()) || Peek() == '.') Fail({"this is not a valid number"});
  } else if (first == '"' || first == '\'') {
    ScanString();
    kind_ = kString;
  } else {
    ++position_;
    kind_ = kSymbol;
  }
}

Tokenizer::Kind Tokenizer::ScanNumber() {
  if (SkipOne("0")) {
    if (SkipOne("xX")) {
      if (!SkipAll(kHexDigits)) Fail({"0x has no digits"});
      return kInteger;
    }
    if (IsDigit(Peek())) {
      SkipAll("01234567");
      return kInteger;
    }
  }
  SkipAll(kDigits);
  const size_t integer_end = position_;
  if (SkipOne(".")) SkipAll(kDigits);
  if (SkipOne("eE")) {
    SkipOne("+-");
    if (!SkipAll(kDigits)) Fail({"the exponent has no digits"});
  }
  SkipOne("fF");
  return position_ == integer_end ? kInteger : kReal;
}

void Tokenizer::ScanString() {
  const char quote = input_[position_++];
  for (; Peek() != quote; position_ += Peek() == '\\' ? 2 : 1) {
    if (Peek() == '\0' || Peek() == '\n') Fail({"a string is not closed on its line"});
  }
  ++position_;
}

bool Tokenizer::Accept(char symbol) {
  const bool found = kind_ == kSymbol && input_[start_] == symbol;
  if (found) Advance();
  return found;
}

void Tokenizer::Expect(char symbol) {
  if (!Accept(symbol)) FailExpecting(std::string{'"', symbol, '"'});
}

std::string Tokenizer::ExtendToClosingBracket() {
  std::string name;
  for (SkipSpaceAndComments(); IsUrlCharacter(Peek()); SkipSpaceAndComments()) {
    name += input_[position_++];
  }
  if (!SkipOne("]")) {
    Advance();
    FailExpecting("\"]\"");
  }
  return name;
}

// `rest` starts after the backslash.
void Tokenizer::Unescape(std::string_view& rest, std::string& out) const {
  constexpr std::string_view kLetters = "abfnrtv\\?'\"";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\?'\"";
  uint32_t code = 0;
  if (TakeDigits(rest, 3, 8, code) != 0) {
    out += static_cast<char>(code);
    return;
  }
  const char letter = rest[0];
  rest.remove_prefix(1);
  const size_t width = letter == 'u' ? 4 : 8;
  if (const size_t index = kLetters.find(letter); index != std::string_view::npos) {
    out += kMeanings[index];
  } else if ((letter == 'x' || letter == 'X') && TakeDigits(rest, 2, 16, code) != 0) {
    out += static_cast<char>(code);
  } else if ((letter == 'u' || letter == 'U') && TakeDigits(rest, width, 16, code) == width &&
             code <= 0x10FFFF) {
    std::string_view after = rest.substr(std::min<size_t>(2, rest.size()));
    uint32_t low = 0;
    if (code >> 10 == 0x36 && rest.starts_with("\\u") && TakeDigits(after, 4, 16, low) == 4 &&
        low >> 10 == 0x37) {
      code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
      rest = after;
    }
    AppendUtf8(out, code);
  } else {
    Fail({"a string has the invalid escape \\", utils::Printable({&letter, 1})});
  }
}

std::string Tokenizer::TakeString() {
  if (kind_ != kString) FailExpecting("a string");
  std::string out;
  for (; kind_ == kString; Advance()) {
    std::string_view rest = token().substr(1, token().size() - 2);
    for (size_t slash = rest.find('\\'); slash != std::string_view::npos; slash = rest.find('\\')) {
      out += rest.substr(0, slash);
      rest.remove_prefix(slash + 1);
      Unescape(rest, out);
    }
    out += rest;
  }
  return out;
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
