#include "onnxlight/text/any.h"

#include "onnxlight/text/characters.h"

namespace ONNX_LIGHT_NAMESPACE::text {
namespace {

bool IsUrlPrefix(std::string_view prefix) {
  if (prefix.empty() || prefix[0] == '/') return false;
  for (size_t i = 0; i < prefix.size(); ++i) {
    if (!IsUrlCharacter(prefix[i])) return false;
    if (prefix[i] != '%') continue;
    const std::string_view code = prefix.substr(i + 1, 2);
    if (code.size() != 2 || code.find_first_not_of(kHexDigits) != std::string_view::npos) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool IsAny(const wire::MessageTable& table) {
  const auto is_one = [](const wire::FieldEntry& field, wire::Type type) {
    return field.type == type && !field.is_repeated();
  };
  return table.count == 2 && is_one(table.fields[0], wire::Type::kString) &&
         is_one(table.fields[1], wire::Type::kBytes) &&
         std::string_view(table.name) == "google.protobuf.Any";
}

bool IsFullName(std::string_view name) {
  bool starts_part = true;
  for (const char c : name) {
    if (!IsLetter(c) && (starts_part || (!IsDigit(c) && c != '.'))) return false;
    starts_part = c == '.';
  }
  return !starts_part;
}

std::string_view TypeOfUrl(std::string_view url) {
  const size_t slash = url.rfind('/');
  if (slash == std::string_view::npos) return {};
  const std::string_view name = url.substr(slash + 1);
  return IsUrlPrefix(url.substr(0, slash)) && IsFullName(name) ? name : std::string_view();
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
