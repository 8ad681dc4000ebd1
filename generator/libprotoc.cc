#include "generator/libprotoc.h"

#include <algorithm>

namespace onnxlight::generator {
namespace {

template <class Get>
auto Collect(int count, Get get) {
  std::vector<decltype(get(0))> items;
  items.reserve(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) items.push_back(get(i));
  return items;
}

void AddWithNested(const Descriptor& message, std::vector<const Descriptor*>& messages) {
  for (int i = 0; i < message.nested_type_count(); ++i)
    AddWithNested(*message.nested_type(i), messages);
  messages.push_back(&message);
}

// Templates, so that only the branch for this version of libprotoc is compiled.
template <class Field>
bool IsClosed(const Field& field) {
  if constexpr (requires { field.legacy_enum_field_treated_as_closed(); }) {
    return field.legacy_enum_field_treated_as_closed();
  } else {
    return field.file()->syntax() != std::remove_cvref_t<decltype(*field.file())>::SYNTAX_PROTO3;
  }
}

template <class Enum>
bool IsClosedType(const Enum& enumeration) {
  if constexpr (requires { enumeration.is_closed(); }) {
    return enumeration.is_closed();
  } else {
    using File = std::remove_cvref_t<decltype(*enumeration.file())>;
    return enumeration.file()->syntax() != File::SYNTAX_PROTO3;
  }
}

template <class Field>
bool IsValidated(const Field& field) {
  if constexpr (requires { field.requires_utf8_validation(); }) {
    return field.requires_utf8_validation();
  } else {
    return field.file()->syntax() == std::remove_cvref_t<decltype(*field.file())>::SYNTAX_PROTO3;
  }
}

}  // namespace

bool IsClosedEnum(const FieldDescriptor& field) {
  return field.enum_type() != nullptr && IsClosed(field);
}

bool IsClosedEnum(const EnumDescriptor& enumeration) { return IsClosedType(enumeration); }

bool MustBeUtf8(const FieldDescriptor& field) {
  return field.type() == FieldDescriptor::TYPE_STRING && IsValidated(field);
}

std::vector<const Descriptor*> MessagesOf(const FileDescriptor& file) {
  std::vector<const Descriptor*> messages;
  for (int i = 0; i < file.message_type_count(); ++i)
    AddWithNested(*file.message_type(i), messages);
  return messages;
}

std::vector<const EnumDescriptor*> EnumsOf(const FileDescriptor& file) {
  auto enums = Collect(file.enum_type_count(), [&](int i) { return file.enum_type(i); });
  for (const Descriptor* message : MessagesOf(file)) {
    for (int i = 0; i < message->enum_type_count(); ++i) enums.push_back(message->enum_type(i));
  }
  return enums;
}

std::vector<const FieldDescriptor*> FieldsOf(const Descriptor& message) {
  return Collect(message.field_count(), [&](int i) { return message.field(i); });
}

std::vector<const FieldDescriptor*> FieldsOf(const OneofDescriptor& oneof) {
  return Collect(oneof.field_count(), [&](int i) { return oneof.field(i); });
}

std::vector<const OneofDescriptor*> OneofsOf(const Descriptor& message) {
  return Collect(message.real_oneof_decl_count(), [&](int i) { return message.oneof_decl(i); });
}

std::vector<const EnumValueDescriptor*> ValuesOf(const EnumDescriptor& enumeration) {
  return Collect(enumeration.value_count(), [&](int i) { return enumeration.value(i); });
}

std::vector<const FieldDescriptor*> FieldsByNumber(const Descriptor& message) {
  std::vector<const FieldDescriptor*> fields = FieldsOf(message);
  std::sort(fields.begin(), fields.end(),
            [](const auto* a, const auto* b) { return a->number() < b->number(); });
  return fields;
}

}  // namespace onnxlight::generator
