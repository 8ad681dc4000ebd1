// The names of enum values. They are not needed to parse or to write.
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

const EnumValue* EnumTable::Find(std::string_view value_name) const {
  for (size_t i = 0; i < count; ++i) {
    if (values[i].name == value_name) return &values[i];
  }
  return nullptr;
}

EnumNames::EnumNames(const EnumTable& table) : table_(table), names_(table.count + 1) {
  for (size_t i = 0; i < table.count; ++i) names_[i] = table.values[i].name;
}

EnumNames::~EnumNames() = default;

const std::string& EnumNames::operator[](int number) const {
  const EnumValue* value = table_.Find(number);
  return value != nullptr ? names_[static_cast<size_t>(value - table_.values)] : names_.back();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
