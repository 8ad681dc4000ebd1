// Exceptions, and the helpers that word them.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::utils {

// The model breaks a rule of ONNX, so no input would make it run.
class ONNX_LIGHT_PROTO_API BadModelError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The model may be valid, but it needs an operator, a type or a size that we do not handle.
class ONNX_LIGHT_PROTO_API UnsupportedError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The values or arguments that the caller gave do not suit the model.
class ONNX_LIGHT_PROTO_API BadInputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Bytes that are not a valid message, or that pass a limit of ParseOptions.
class ONNX_LIGHT_PROTO_API ParseError : public BadModelError {
 public:
  ParseError(const std::string& what, uint64_t offset, std::string field_path);
  ~ParseError() override;
  ParseError(const ParseError&) = default;
  ParseError& operator=(const ParseError&) = default;

  // The position in the input, in bytes, at which parsing failed.
  uint64_t offset() const { return offset_; }
  // The field that was being read, such as "graph.node[3].name". It is empty at the top level.
  const std::string& field_path() const { return field_path_; }

 private:
  uint64_t offset_;
  std::string field_path_;
};

// Makes text from a model safe to show: control characters, direction overrides and bytes that
// are not UTF-8 become \xNN.
ONNX_LIGHT_PROTO_API std::string Printable(std::string_view text);
// Printable, in double quotes, and cut short where it is very long.
ONNX_LIGHT_PROTO_API std::string Quoted(std::string_view text);

}  // namespace ONNX_LIGHT_NAMESPACE::utils

namespace ONNX_LIGHT_NAMESPACE::wire {

// A part of a message: a text, which it only views, or an integer. It is trivial, so that a call of
// Fail costs few instructions.
class Piece {
 public:
  Piece(const char* text) : Piece(text, std::char_traits<char>::length(text)) {}
  Piece(const std::string& text) : Piece(text.data(), text.size()) {}
  Piece(std::string_view text) : Piece(text.empty() ? "" : text.data(), text.size()) {}
  template <class T, std::enable_if_t<std::is_integral_v<T>, int> = 0>
  Piece(T number)
      : Piece(std::is_signed_v<T> ? &kSigned : nullptr, static_cast<uint64_t>(number)) {}

  // Appends the text, or the integer in decimal.
  void AppendTo(std::string& out) const;

 private:
  ONNX_LIGHT_PROTO_API static const char kSigned;

  Piece(const char* text, uint64_t value) : text_(text), value_(value) {}

  const char* text_;  // For a number: null, or the address of kSigned.
  uint64_t value_;
};

ONNX_LIGHT_PROTO_API std::string Concat(std::initializer_list<Piece> pieces);
// Throws a std::runtime_error whose message is the pieces, joined.
[[noreturn]] ONNX_LIGHT_COLD ONNX_LIGHT_PROTO_API void Fail(std::initializer_list<Piece> pieces);

// Which of the errors above to throw. kOther is a plain std::runtime_error.
enum Blame : uint8_t { kOther, kBadModel, kUnsupported, kBadInput };

// The same, with the type of error that `blame` selects.
[[noreturn]] ONNX_LIGHT_COLD ONNX_LIGHT_PROTO_API void Fail(Blame blame,
                                                            std::initializer_list<Piece> pieces);
// For code that adds context to an error and keeps its type.
ONNX_LIGHT_PROTO_API Blame BlameOf(const std::exception& error, Blame fallback = kOther);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
