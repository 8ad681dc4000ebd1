// Writes the syntax of JSON: punctuation, indentation, strings and bytes.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/system/function_ref.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

class Writer {
 public:
  // With a negative indent, it writes no white space at all.
  Writer(int indent, utils::FunctionRef<void(std::string_view)> write)
      : indent_(indent), write_(write) {}

  void Open(char bracket);
  void Close(char bracket);
  // One of these two comes before each value in an object or an array.
  void StartMember(std::string_view key);
  void StartElement();

  void Literal(std::string_view text) { out_ += text; }
  // A byte that is not UTF-8 becomes a space.
  void String(std::string_view text);
  void Bytes(std::string_view bytes);
  // Hands over what is left.
  void Finish();

 private:
  void BreakLine();
  void FlushIfFull();

  int indent_;
  utils::FunctionRef<void(std::string_view)> write_;
  size_t level_ = 0;
  bool is_empty_ = true;  // Of the innermost open object or array.
  std::string out_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
