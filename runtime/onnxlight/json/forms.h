// What the reader and the printer both need to know of a type.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::json_format {

// All but the first are well-known types, which JSON writes in a way of their own.
enum class Form : uint8_t {
  kObject,
  kAny,
  kDuration,
  kFieldMask,
  kListValue,
  kStruct,
  kTimestamp,
  kValue,
  kWrapper,
};

// The places of fields in the tables of the well-known types.
enum AnyField : uint8_t { kTypeUrlField, kPackedField };
enum TimeField : uint8_t { kSecondsField, kNanosField };
enum ValueField : uint8_t {
  kNullField,
  kNumberField,
  kStringField,
  kBoolField,
  kStructField,
  kListField,
};

// Works out each type's facts once for one text.
class TypeFacts {
 public:
  struct Facts {
    Form form = Form::kObject;
    std::vector<std::string> json_names;  // In the order of the table.
  };

  // The result lives as long as this object.
  const Facts& Of(const wire::MessageTable& type);

 private:
  std::unordered_map<const wire::MessageTable*, Facts> known_;
};

// The type that an Any names: a well-known one, or any that the program links. Null if none.
const wire::MessageTable* FindTypeByUrl(std::string_view url);

// Whether the field has the type NullValue.
bool IsNullValue(const wire::FieldEntry& field);
// Whether null is a value of the field's type. For all others it means that the field is unset.
bool TakesNull(const wire::FieldEntry& field);

// The characters that a path of a FieldMask has in JSON as in the message.
inline bool IsPlainInPath(char c) {
  return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9') || c == '.';
}

inline bool IsUnsigned(wire::Type type) {
  return type == wire::Type::kUint32 || type == wire::Type::kUint64 ||
         type == wire::Type::kFixed32 || type == wire::Type::kFixed64;
}

// A closed enum's field cannot hold such a number.
inline bool IsUnknownToEnum(const wire::FieldEntry& field, uint64_t bits) {
  return field.Is(wire::kClosedEnum) && field.enumeration().Find(static_cast<int>(bits)) == nullptr;
}

}  // namespace ONNX_LIGHT_NAMESPACE::json_format
