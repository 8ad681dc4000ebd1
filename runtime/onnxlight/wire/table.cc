#include "onnxlight/wire/table.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::wire {

const FieldEntry* MessageTable::Search(uint32_t number) const {
  const FieldEntry* found = std::partition_point(
      fields, fields + count, [&](const FieldEntry& field) { return field.number() < number; });
  return found != fields + count && found->number() == number ? found : nullptr;
}

const EnumValue* EnumTable::Find(int number) const {
  const EnumValue* found = std::partition_point(
      values, values + count, [&](const EnumValue& value) { return value.number < number; });
  return found != values + count && found->number == number ? found : nullptr;
}

const EnumValue* EnumTable::Find(std::string_view value_name) const {
  const EnumValue* found = std::find_if(
      values, values + count, [&](const EnumValue& value) { return value.name == value_name; });
  return found != values + count ? found : nullptr;
}

[[gnu::cold]] EnumNames::EnumNames(const EnumTable& table)
    : table_(table), names_(table.count + 1) {
  for (size_t i = 0; i < table.count; ++i) names_[i] = table.values[i].name;
}

EnumNames::~EnumNames() = default;

const std::string& EnumNames::operator[](int number) const {
  const EnumValue* value = table_.Find(number);
  return value != nullptr ? names_[static_cast<size_t>(value - table_.values)] : names_.back();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
