// Writes down all that reflection says of a schema or a message. These are templates, so that the
// same lines run on libprotobuf and on our classes.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::test {

template <class T>
std::string Word(const T& value) {
  if constexpr (std::is_same_v<T, float>) {
    return std::to_string(std::bit_cast<uint32_t>(value));
  } else if constexpr (std::is_same_v<T, double>) {
    return std::to_string(std::bit_cast<uint64_t>(value));
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return std::to_string(+value);
  } else if constexpr (requires { value->full_name(); }) {
    return value != nullptr ? std::string(value->full_name()) : "null";
  } else {
    return std::string(value);
  }
}

template <class... Values>
std::string Line(const Values&... values) {
  return ((Word(values) + " ") + ...) + "\n";
}

template <class Type>
std::string DescribeType(const Type& type) {
  std::string out = Line(type.name(), &type, type.index(), type.file()->name(),
                         type.containing_type(), type.IsReservedName("gone"));
  for (int i = 0; i < type.reserved_name_count(); ++i) out += Line(type.reserved_name(i));
  for (int i = 0; i < type.reserved_range_count(); ++i) {
    out += Line(type.reserved_range(i)->start, type.reserved_range(i)->end);
  }
  for (int number = -4; number < 40; ++number) out += Word(type.IsReservedNumber(number));
  return out + "\n";
}

template <class Enum>
std::string DescribeEnum(const Enum& type) {
  std::string out =
      DescribeType(type) + Line(type.file()->pool()->FindEnumTypeByName(type.full_name()) == &type);
  for (int i = 0; i < type.value_count(); ++i) {
    const auto* value = type.value(i);
    out += Line(value->name(), value, value->index(), value->number(), value->type(),
                type.FindValueByNumber(value->number()), type.FindValueByName(value->name()),
                type.file()->pool()->FindEnumValueByName(value->full_name()));
  }
  return out + Line(type.FindValueByNumber(77), type.FindValueByName("none"));
}

template <class Field>
std::string DefaultOf(const Field& field) {
  switch (field.cpp_type()) {
    case Field::CPPTYPE_INT32:
      return Word(field.default_value_int32());
    case Field::CPPTYPE_INT64:
      return Word(field.default_value_int64());
    case Field::CPPTYPE_UINT32:
      return Word(field.default_value_uint32());
    case Field::CPPTYPE_UINT64:
      return Word(field.default_value_uint64());
    case Field::CPPTYPE_FLOAT:
      return Word(field.default_value_float());
    case Field::CPPTYPE_DOUBLE:
      return Word(field.default_value_double());
    case Field::CPPTYPE_BOOL:
      return Word(field.default_value_bool());
    case Field::CPPTYPE_ENUM:
      return Word(field.default_value_enum());
    case Field::CPPTYPE_STRING:
      return Word(field.default_value_string());
    default:
      return "";
  }
}

template <class Field>
std::string DescribeField(const Field& field) {
  const auto& type = *field.containing_type();
  return Line(field.name(), &field, field.index(), field.number(), field.json_name(),
              field.lowercase_name(), field.camelcase_name(), field.type(), field.type_name(),
              field.cpp_type(), field.cpp_type_name(), field.message_type(), field.enum_type()) +
         Line(field.is_required(), field.is_repeated(), field.is_packable(), field.is_packed(),
              field.is_map(), field.has_presence(), field.options().deprecated(),
              field.has_default_value(), DefaultOf(field), field.containing_oneof(),
              field.real_containing_oneof()) +
         Line(type.FindFieldByNumber(field.number()), type.FindFieldByName(field.name()),
              type.FindFieldByLowercaseName(field.lowercase_name()),
              type.FindFieldByCamelcaseName(field.camelcase_name()),
              field.file()->pool()->FindFieldByName(field.full_name()));
}

template <class Type>
std::string DescribeMessage(const Type& type) {
  const auto& pool = *type.file()->pool();
  std::string out = DescribeType(type);
  out += Line(type.options().map_entry(), type.options().deprecated(), type.map_key(),
              type.map_value(), type.real_oneof_decl_count(), type.extension_range_count(),
              type.IsExtensionNumber(1000), type.IsExtensionNumber(2000), type.FindFieldByNumber(0),
              type.FindFieldByNumber(-1), type.FindFieldByName("none"),
              type.FindEnumValueByName("FLOAT"), type.FindNestedTypeByName("Inner"),
              pool.FindMessageTypeByName(type.full_name()) == &type);
  for (int i = 0; i < type.field_count(); ++i) out += DescribeField(*type.field(i));
  for (int i = 0; i < type.oneof_decl_count(); ++i) {
    const auto* oneof = type.oneof_decl(i);
    out += Line(oneof->name(), oneof->index(), oneof->containing_type(),
                type.FindOneofByName(oneof->name()), pool.FindOneofByName(oneof->full_name()));
    for (int k = 0; k < oneof->field_count(); ++k) {
      out += Line(oneof->field(k), oneof->field(k)->index_in_oneof());
    }
  }
  for (int i = 0; i < type.nested_type_count(); ++i) out += DescribeMessage(*type.nested_type(i));
  for (int i = 0; i < type.enum_type_count(); ++i) out += DescribeEnum(*type.enum_type(i));
  return out;
}

template <class File>
std::string DescribeFile(const File& file) {
  std::string out = Line(file.name(), file.package(), file.FindEnumValueByName("ZERO"),
                         file.pool()->FindFileByName(file.name()) == &file);
  for (int i = 0; i < file.dependency_count(); ++i) out += Line(file.dependency(i)->name());
  for (int i = 0; i < file.message_type_count(); ++i) out += DescribeMessage(*file.message_type(i));
  for (int i = 0; i < file.enum_type_count(); ++i) out += DescribeEnum(*file.enum_type(i));
  return out;
}

template <class Set>
std::string WalkUnknown(const Set& set) {
  std::string out;
  for (int i = 0; i < set.field_count(); ++i) {
    const auto& field = set.field(i);
    using Field = std::remove_cvref_t<decltype(field)>;
    out += Line("unknown", field.number(), field.type());
    if (field.type() == Field::TYPE_VARINT) out += Line(field.varint());
    if (field.type() == Field::TYPE_FIXED32) out += Line(field.fixed32());
    if (field.type() == Field::TYPE_FIXED64) out += Line(field.fixed64());
    if (field.type() == Field::TYPE_LENGTH_DELIMITED) out += Line(field.length_delimited());
    if (field.type() == Field::TYPE_GROUP) out += Line("{", WalkUnknown(field.group()), "}");
  }
  return out;
}

template <class Base>
std::string Walk(const Base& message);

// With an index of -1, the value of a singular field, be it there or not.
template <class Base, class Field>
std::string ValueOf(const Base& message, const Field* field, int index = -1) {
  const auto& access = *message.GetReflection();
#define VALUE_OF(Kind) \
  (index < 0 ? access.Get##Kind(message, field) : access.GetRepeated##Kind(message, field, index))
  switch (field->cpp_type()) {
    case Field::CPPTYPE_INT32:
      return Word(VALUE_OF(Int32));
    case Field::CPPTYPE_INT64:
      return Word(VALUE_OF(Int64));
    case Field::CPPTYPE_UINT32:
      return Word(VALUE_OF(UInt32));
    case Field::CPPTYPE_UINT64:
      return Word(VALUE_OF(UInt64));
    case Field::CPPTYPE_FLOAT:
      return Word(VALUE_OF(Float));
    case Field::CPPTYPE_DOUBLE:
      return Word(VALUE_OF(Double));
    case Field::CPPTYPE_BOOL:
      return Word(VALUE_OF(Bool));
    case Field::CPPTYPE_ENUM:
      return Line(VALUE_OF(EnumValue), VALUE_OF(Enum), VALUE_OF(Enum)->name());
    case Field::CPPTYPE_STRING:
      return VALUE_OF(String);
    default:
      if (index < 0 && !access.HasField(message, field)) {
        return Line(VALUE_OF(Message).GetDescriptor(), VALUE_OF(Message).ByteSizeLong());
      }
      return Line("{", Walk<Base>(VALUE_OF(Message)), "}");
  }
#undef VALUE_OF
}

template <class Base, class Field>
std::string WalkField(const Base& message, const Field* field) {
  const auto& access = *message.GetReflection();
  if (!field->is_repeated()) {
    return Line(field->name(), access.HasField(message, field), ValueOf(message, field));
  }
  std::vector<std::string> values;
  for (int i = 0; i < access.FieldSize(message, field); ++i) {
    if (field->is_map()) {
      const Base& entry = access.GetRepeatedMessage(message, field, i);
      const Field* value = field->message_type()->map_value();
      // libprotobuf's versions differ on whether the parts of an entry are present.
      values.push_back(Line(ValueOf(entry, field->message_type()->map_key()),
                            value->message_type() != nullptr
                                ? Walk<Base>(entry.GetReflection()->GetMessage(entry, value))
                                : ValueOf(entry, value)));
    } else {
      values.push_back(ValueOf(message, field, i));
    }
  }
  if (field->is_map()) std::sort(values.begin(), values.end());
  std::string out = Word(field->name());
  for (const std::string& value : values) out += Line(value);
  return out;
}

template <class Base>
std::string Walk(const Base& message) {
  const auto& type = *message.GetDescriptor();
  const auto& access = *message.GetReflection();
  std::vector<decltype(type.field(0))> present;
  access.ListFields(message, &present);
  std::string out;
  for (const auto* field : present) out += WalkField(message, field);
  for (int i = 0; i < type.oneof_decl_count(); ++i) {
    out += Line(access.HasOneof(message, type.oneof_decl(i)),
                access.GetOneofFieldDescriptor(message, type.oneof_decl(i)));
  }
  return out + WalkUnknown(access.GetUnknownFields(message));
}

// Also the fields that are absent, with their defaults.
template <class Base>
std::string WalkAll(const Base& message) {
  const auto& type = *message.GetDescriptor();
  std::string out = Walk(message);
  for (int i = 0; i < type.field_count(); ++i) out += WalkField(message, type.field(i));
  return out;
}

}  // namespace ONNX_LIGHT_NAMESPACE::test
