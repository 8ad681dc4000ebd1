// The name that a field has in the text format. Internal to onnxlight.
#pragma once

#include <algorithm>
#include <string_view>

#include "onnxlight/text/characters.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::text {

inline bool EqualsInLowerCase(std::string_view text, std::string_view lower) {
  return std::ranges::equal(text, lower, {}, LowerCaseOf);
}

// A group goes by the name of its type, of which its field's name is the lower case.
inline std::string_view NameInText(const wire::FieldEntry& field) {
  if (field.type != wire::Type::kGroup) return field.name;
  std::string_view type = field.message().name;
  type.remove_prefix(type.rfind('.') + 1);
  return EqualsInLowerCase(type, field.name) ? type : field.name;
}

}  // namespace ONNX_LIGHT_NAMESPACE::text
