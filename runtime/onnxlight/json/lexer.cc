#include "onnxlight/json/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "onnxlight/system/utf8.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

// The bytes that a string holds with no further look.
constexpr auto kIsPlain = [] {
  std::array<bool, 256> plain{};
  for (size_t c = ' '; c < 0x80; ++c) plain[c] = c != '"' && c != '\'' && c != '\\';
  return plain;
}();

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordByte(char c) { return IsDigit(c) || c == '_' || ((c | 32) >= 'a' && (c | 32) <= 'z'); }

void AppendCodePoint(uint32_t code, std::string& out) {
  if (code < 0x80) return out.push_back(static_cast<char>(code));
  constexpr uint8_t kLeads[] = {0, 0xC0, 0xE0, 0xF0};
  int following = 1 + (code >= 0x800) + (code >= 0x10000);
  out += static_cast<char>(kLeads[following] | code >> (6 * following));
  while (following-- != 0) out += static_cast<char>(0x80 | (code >> (6 * following) & 0x3F));
}

}  // namespace

Lexer::Lexer(std::string_view input, bool lenient, int max_nesting, const FieldPath& path)
    : input_(input), path_(path), lenient_(lenient), nesting_left_(max_nesting) {
  if (input.starts_with(kByteOrderMark)) first_ = start_ = position_ = kByteOrderMark.size();
  if (input.starts_with("\xFF\xFE") || input.starts_with("\xFE\xFF")) {
    Fail({"the text is UTF-16, but JSON must be UTF-8"});
  }
}

Lexer::Kind Lexer::Peek() {
  SkipSpace();
  const char c = Current();
  if (c == '"' || (c == '\'' && lenient_)) return kString;
  if (c == '{') return kObject;
  if (c == '[') return kArray;
  if (c == '-' || IsDigit(c)) return kNumber;
  const std::string_view word = WordAt(position_);
  if (word == "true") return kTrue;
  if (word == "false") return kFalse;
  if (word == "null") return kNull;
  if (word == "NaN" || word == "Infinity") Fail({word, " must be in double quotes"});
  FailExpecting("a value");
}

std::string_view Lexer::TakeString() {
  if (Peek() != kString) FailExpecting("a string");
  const char quote = input_[position_++];
  unescaped_.clear();
  while (true) {
    const size_t from = position_;
    SkipLiteralText(quote);
    const std::string_view literal = input_.substr(from, position_ - from);
    const bool ends = AcceptHere(quote);
    if (ends && unescaped_.empty()) return literal;
    unescaped_ += literal;
    if (ends) return unescaped_;
    Unescape();
  }
}

// Stops at the quote or at a backslash.
void Lexer::SkipLiteralText(char quote) {
  while (true) {
    const char* stop = std::find_if(input_.data() + position_, input_.data() + input_.size(),
                                    [](char c) { return !kIsPlain[static_cast<uint8_t>(c)]; });
    position_ = static_cast<size_t>(stop - input_.data());
    if (position_ == input_.size()) Fail({"the text ends inside this string"});
    if (Current() == quote || Current() == '\\') return;
    uint32_t code = 0;
    const size_t length = wire::DecodeUtf8(input_.substr(position_), code);
    if (length == 0) FailHere("the text is not UTF-8");
    if (code < ' ' && !lenient_) FailHere("a string has a raw line break or control character");
    position_ += length;
  }
}

void Lexer::Unescape() {
  constexpr std::string_view kLetters = "\"\\/bfnrt'";
  constexpr std::string_view kMeanings = "\"\\/\b\f\n\r\t'";
  ++position_;
  if (AcceptHere('u') || (lenient_ && AcceptHere('U'))) {
    uint32_t code = TakeCodeUnit();
    const auto is_high = [](uint32_t unit) { return unit >> 10 == 0xD800 >> 10; };
    const auto is_low = [](uint32_t unit) { return unit >> 10 == 0xDC00 >> 10; };
    if (is_high(code) && AcceptHere('\\') && AcceptHere('u')) {
      const uint32_t low = TakeCodeUnit();
      if (is_low(low)) code = 0x10000 + ((code & 0x3FF) << 10 | (low & 0x3FF));
    }
    if (is_high(code) || is_low(code)) FailHere("an escape is half of a surrogate pair");
    return AppendCodePoint(code, unescaped_);
  }
  const size_t known = kLetters.find(Current());
  if (known == std::string_view::npos || (Current() == '\'' && !lenient_)) {
    FailHere(R"(this is no escape of JSON; a backslash is written \\)");
  }
  unescaped_ += kMeanings[known];
  ++position_;
}

uint32_t Lexer::TakeCodeUnit() {
  const std::string_view digits = input_.substr(position_, 4);
  uint32_t unit = 0;
  const char* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
  if (end - digits.data() != 4) FailHere("\\u needs four hexadecimal digits");
  position_ += 4;
  return unit;
}

std::string_view Lexer::TakeNumber() {
  if (Peek() != kNumber) FailExpecting("a number");
  AcceptHere('-');
  if (WordAt(position_) == "Infinity") Fail({"-Infinity must be in double quotes"});
  bool valid = AcceptHere('0') || SkipDigits();
  if (AcceptHere('.')) valid = SkipDigits() && valid;
  if (AcceptHere('e') || AcceptHere('E')) {
    if (!AcceptHere('+')) AcceptHere('-');
    valid = SkipDigits() && valid;
  }
  if (!valid || IsWordByte(Current())) Fail({"this is not a number of JSON"});
  return input_.substr(start_, position_ - start_);
}

void Lexer::SkipValue() {
  switch (Peek()) {
    case kObject:
      return ForEachMember([&](std::string_view /*key*/) { SkipValue(); });
    case kArray:
      return ForEachElement([&] { SkipValue(); });
    case kString:
      TakeString();
      return;
    case kNumber:
      TakeNumber();
      return;
    default:
      position_ += WordAt(position_).size();
  }
}

void Lexer::ForEachMember(utils::FunctionRef<void(std::string_view)> visit) {
  Open(kObject);
  for (bool is_first = true; NextItem('}', is_first); is_first = false) visit(TakeKey());
}

void Lexer::ForEachElement(utils::FunctionRef<void()> visit) {
  Open(kArray);
  for (bool is_first = true; NextItem(']', is_first); is_first = false) visit();
}

bool Lexer::SeekMember(std::string_view key) {
  Open(kObject);
  for (bool is_first = true; NextItem('}', is_first); is_first = false) {
    if (TakeKey() == key) return true;
    SkipValue();
  }
  return false;
}

void Lexer::Open(Kind kind) {
  if (Peek() != kind) FailExpecting(kind == kObject ? "an object" : "an array");
  if (--nesting_left_ < 0) Fail({"objects and arrays nest too deep (max_depth)"});
  ++position_;
}

bool Lexer::NextItem(char closer, bool is_first) {
  SkipSpace();
  if (!is_first && Current() != closer) {
    const size_t comma = position_;
    if (!AcceptHere(',')) FailExpecting(closer == '}' ? "a comma or }" : "a comma or ]");
    SkipSpace();
    if (Current() == closer && !lenient_) {
      start_ = comma;
      Fail({"JSON allows no comma after the last item"});
    }
  }
  if (!AcceptHere(closer)) return true;
  ++nesting_left_;
  return false;
}

// With its colon, and the space after that.
std::string_view Lexer::TakeKey() {
  const size_t key_start = start_;
  std::string_view key = WordAt(position_);
  const bool is_value = IsDigit(Current()) || key == "true" || key == "false" || key == "null";
  if (Current() == '"' || (Current() == '\'' && lenient_)) {
    key = TakeString();
  } else if (lenient_ && !key.empty() && !is_value) {
    position_ += key.size();
  } else {
    FailExpecting("a key in double quotes");
  }
  SkipSpace();
  if (!AcceptHere(':')) FailExpecting("a colon");
  SkipSpace();
  start_ = key_start;
  return key;
}

void Lexer::ExpectEnd() {
  SkipSpace();
  if (position_ != input_.size()) FailExpecting("the end of the text");
}

void Lexer::SkipSpace() {
  for (char c = Current(); c == ' ' || c == '\n' || c == '\r' || c == '\t'; c = Current()) {
    ++position_;
  }
  start_ = position_;
}

bool Lexer::AcceptHere(char symbol) {
  if (Current() != symbol) return false;
  ++position_;
  return true;
}

bool Lexer::SkipDigits() {
  const size_t from = position_;
  while (IsDigit(Current())) ++position_;
  return position_ != from;
}

std::string_view Lexer::WordAt(size_t position) const {
  const std::string_view rest = input_.substr(position);
  return {rest.begin(), std::ranges::find_if_not(rest, IsWordByte)};
}

void Lexer::Fail(std::initializer_list<wire::Piece> cause) const {
  size_t line = 1;
  size_t column = 1;
  for (size_t i = first_; i < start_; ++i) {
    const bool is_lone_return = input_[i] == '\r' && input_.substr(i + 1, 1) != "\n";
    if (input_[i] == '\n' || is_lone_return) {
      ++line;
      column = 1;
    } else if ((input_[i] & 0xC0) != 0x80) {
      ++column;
    }
  }
  const std::string what = path_.Describe(wire::Concat(cause));
  throw utils::ParseError(wire::Concat({line, ":", column, ": ", what}), start_, path_.ToString());
}

void Lexer::FailHere(std::string_view cause) {
  start_ = position_;
  Fail({cause});
}

void Lexer::FailExpecting(std::string_view expected) const {
  constexpr size_t kLongestShown = 40;
  const std::string_view rest = input_.substr(start_);
  if (rest.empty()) Fail({"expected ", expected, ", but the text ends"});
  if (rest.starts_with("//") || rest.starts_with("/*") || rest.starts_with('#')) {
    Fail({"JSON has no comments"});
  }
  const std::string_view shown = rest.substr(0, kLongestShown);
  const size_t length = shown.find_first_of(",]}\r\n", 1);
  Fail({"expected ", expected, ", found ", utils::Printable(shown.substr(0, length))});
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
