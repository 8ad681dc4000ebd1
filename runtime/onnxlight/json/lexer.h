// The syntax of JSON, by RFC 8259. Every fault is thrown as a ParseError with its line and column.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "onnxlight/json/field_path.h"
#include "onnxlight/system/error.h"
#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

class Lexer {
 public:
  enum Kind : uint8_t { kObject, kArray, kString, kNumber, kTrue, kFalse, kNull };

  // A lenient one also takes single quotes, bare keys, trailing commas and raw control characters.
  // A copy goes on from the same place, which is how to look ahead.
  Lexer(std::string_view input, bool lenient, int max_nesting, const FieldPath& path);

  // The kind of the next value, which becomes the place of errors.
  Kind Peek();
  // For use right after a key, which stays the place of errors.
  bool IsAtNull() const { return WordAt(position_) == "null"; }
  // The result lasts until the next string or key is taken.
  std::string_view TakeString();
  std::string_view TakeNumber();
  void SkipValue();
  // Each call of `visit` must take one value. It starts with the key as the place of errors.
  void ForEachMember(utils::FunctionRef<void(std::string_view key)> visit);
  void ForEachElement(utils::FunctionRef<void()> visit);
  // Goes to the value of a key in the next object. After that, only this value can be taken.
  bool SeekMember(std::string_view key);
  void ExpectEnd();

  [[noreturn]] void Fail(std::initializer_list<wire::Piece> cause) const;
  [[noreturn]] void FailExpecting(std::string_view expected) const;

 private:
  char Current() const { return position_ < input_.size() ? input_[position_] : '\0'; }
  void SkipSpace();
  bool AcceptHere(char symbol);
  bool SkipDigits();
  std::string_view WordAt(size_t position) const;
  std::string_view TakeKey();
  void Open(Kind kind);
  // False once it has taken the closing bracket.
  bool NextItem(char closer, bool is_first);
  void SkipLiteralText(char quote);
  void Unescape();
  uint32_t TakeCodeUnit();
  [[noreturn]] void FailHere(std::string_view cause);

  std::string_view input_;
  const FieldPath& path_;
  bool lenient_;
  int nesting_left_;
  size_t first_ = 0;  // After a byte order mark.
  size_t start_ = 0;  // The place of errors.
  size_t position_ = 0;
  std::string unescaped_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
