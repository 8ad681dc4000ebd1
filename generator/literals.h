// Text from a schema as C++ literals, so that none of it can become code.
#pragma once

#include <string>

#include "generator/libprotoc.h"

namespace onnxlight::generator {

std::string StringLiteral(const std::string& bytes);
std::string IntLiteral(int value);
// The default of a field that is a number, a bool, a string or bytes.
std::string DefaultLiteral(const FieldDescriptor& field);

std::string OneLine(const google::protobuf::SourceLocation& location);
// The schema's comment, on one line.
template <class Item>
std::string DocOf(const Item& item) {
  google::protobuf::SourceLocation location;
  return item.GetSourceLocation(&location) ? OneLine(location) : "";
}

// "  // text", or nothing.
std::string TrailingComment(const std::string& doc);

}  // namespace onnxlight::generator
