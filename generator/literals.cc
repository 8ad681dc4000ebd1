#include "generator/literals.h"

#include <cmath>
#include <cstdint>
#include <limits>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"

namespace onnxlight::generator {
namespace {

// The least value has no literal, since its digits overflow before the sign applies.
template <class Int>
std::string SignedLiteral(Int value) {
  return value == std::numeric_limits<Int>::min() ? absl::StrCat("(", value + 1, " - 1)")
                                                  : absl::StrCat(value);
}

std::string RealLiteral(double value, const char* type, int digits, const char* suffix) {
  const std::string limits = absl::StrCat("::std::numeric_limits<", type, ">::");
  if (std::isnan(value)) return limits + "quiet_NaN()";
  if (std::isinf(value)) return absl::StrCat(value < 0 ? "-" : "", limits, "infinity()");
  return absl::StrFormat("%.*e%s", digits - 1, value, suffix);
}

}  // namespace

std::string StringLiteral(const std::string& bytes) {
  // "??" could start a trigraph.
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(absl::CEscape(bytes), {{"??", "\\?\\?"}, {"\\'", "'"}, {"\\\\", "\\\\"}}),
      "\"");
}

std::string IntLiteral(int value) { return SignedLiteral(value); }

std::string DefaultLiteral(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return SignedLiteral(field.default_value_int32());
    case FieldDescriptor::CPPTYPE_INT64:
      return SignedLiteral(field.default_value_int64());
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(field.default_value_uint32(), "U");
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrCat(field.default_value_uint64(), "U");
    case FieldDescriptor::CPPTYPE_FLOAT:
      return RealLiteral(field.default_value_float(), "float", 9, "F");
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return RealLiteral(field.default_value_double(), "double", 17, "");
    case FieldDescriptor::CPPTYPE_BOOL:
      return field.default_value_bool() ? "true" : "false";
    default:
      const std::string bytes = absl::StrCat(field.default_value_string());
      return absl::StrCat("::std::string(", StringLiteral(bytes), ", ", bytes.size(), ")");
  }
}

std::string OneLine(const google::protobuf::SourceLocation& location) {
  const std::string text = location.leading_comments + " " + location.trailing_comments;
  return absl::StrJoin(absl::StrSplit(text, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty()), " ");
}

std::string TrailingComment(const std::string& doc) {
  if (doc.empty()) return "";
  // Escaped, with no backslash or trigraph at the end that would join the next line to it.
  const std::string literal = StringLiteral(doc);
  const std::string text =
      absl::StrReplaceAll(literal.substr(1, literal.size() - 2), {{"\\\"", "\""}});
  return absl::StrCat("  // ", text, text.ends_with('\\') ? "." : "");
}

}  // namespace onnxlight::generator
