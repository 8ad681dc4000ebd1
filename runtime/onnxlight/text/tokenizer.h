// The tokens of the text format. Internal to onnxlight.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/io/error_collector.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::text {

// Splits text format into tokens, and holds the current one.
class Tokenizer {
 public:
  enum Kind : uint8_t { kEnd, kWord, kInteger, kReal, kString, kSymbol };

  // `errors`, unless null, hears of each failure and warning.
  explicit Tokenizer(std::string_view input, io::ErrorCollector* errors = nullptr);

  Kind kind() const { return kind_; }
  std::string_view token() const { return input_.substr(start_, position_ - start_); }
  void Advance();
  // Advances if the token is this symbol.
  bool Accept(char symbol);
  void Expect(char symbol);
  // Takes string tokens for as long as they follow each other, and returns their bytes.
  std::string TakeString();
  // Makes the token "[" reach to its "]", and returns what is between, without spaces and comments.
  std::string ExtendToClosingBracket();

  // Both throw a ParseError at the current token.
  [[noreturn]] void Fail(std::initializer_list<wire::Piece> cause) const;
  [[noreturn]] void FailExpecting(std::string_view expected) const;
  void Warn(std::initializer_list<wire::Piece> cause);

 private:
  // As an ErrorCollector counts.
  struct Place {
    size_t offset = 0;
    int64_t line = 0;
    int64_t column = 0;
  };

  Place PlaceOfToken() const;
  char Peek() const { return position_ < input_.size() ? input_[position_] : '\0'; }
  bool SkipOne(std::string_view characters);
  bool SkipAll(std::string_view characters);
  void SkipSpaceAndComments();
  Kind ScanNumber();
  void ScanString();
  void Unescape(std::string_view& rest, std::string& out) const;

  std::string_view input_;
  io::ErrorCollector* errors_;
  // Counting goes on from here, so that many warnings cost one pass over the text.
  Place last_warning_;
  size_t start_ = 0;
  size_t position_ = 0;
  Kind kind_ = kEnd;
};

}  // namespace ONNX_LIGHT_NAMESPACE::text
