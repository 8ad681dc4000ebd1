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

}  // namespace ONNX_LIGHT_NAMESPACE::wire
