#include "generator/field_kind.h"

#include "absl/strings/str_cat.h"
#include "generator/literals.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

std::string InRuntime(const std::string& name, const FileDescriptor& user, const Schema& schema) {
  return schema.NamespaceOf(user) == kRuntime ? name : absl::StrCat("::", kRuntime, "::", name);
}

Storage StorageOf(const FieldDescriptor& field, const Schema& schema) {
  if (field.is_map()) return Storage::kMap;
  if (schema.IsBlob(field)) return Storage::kBlob;
  const bool repeated = field.is_repeated();
  if (field.message_type() != nullptr)
    return repeated ? Storage::kRepeatedMessage : Storage::kMessage;
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return repeated ? Storage::kRepeatedString : Storage::kString;
  }
  return repeated ? Storage::kRepeatedScalar : Storage::kScalar;
}

std::string ValueType(const FieldDescriptor& field, const Schema& schema) {
  const FileDescriptor& user = *field.file();
  if (field.is_map()) {
    return absl::StrCat(ValueType(*field.message_type()->field(0), schema), ", ",
                        ValueType(*field.message_type()->field(1), schema));
  }
  if (schema.IsBlob(field)) return InRuntime("utils::ByteSpan", user, schema);
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_MESSAGE:
      return schema.Qualifier(*field.message_type()->file(), user) +
             TypeName(*field.message_type());
    case FieldDescriptor::CPPTYPE_ENUM:
      return schema.Qualifier(*field.enum_type()->file(), user) + TypeName(*field.enum_type());
    case FieldDescriptor::CPPTYPE_STRING:
      return schema.StandsIn(user) ? "::std::string" : InRuntime("utils::String", user, schema);
    case FieldDescriptor::CPPTYPE_FLOAT:
    case FieldDescriptor::CPPTYPE_DOUBLE:
    case FieldDescriptor::CPPTYPE_BOOL:
      return std::string(field.cpp_type_name());
    default:
      // With cpp_out, a field may be called int32_t.
      return absl::StrCat(schema.StandsIn(user) ? "::" : "", field.cpp_type_name(), "_t");
  }
}

int ScalarSize(const FieldDescriptor& field) {
  const FieldDescriptor::CppType type = field.cpp_type();
  if (type == FieldDescriptor::CPPTYPE_BOOL) return 1;
  const bool wide = type == FieldDescriptor::CPPTYPE_INT64 ||
                    type == FieldDescriptor::CPPTYPE_UINT64 ||
                    type == FieldDescriptor::CPPTYPE_DOUBLE;
  return wide ? 8 : 4;
}

std::string DefaultOf(const FieldDescriptor& field, const Schema& schema) {
  if (field.is_repeated() || field.message_type() != nullptr) return "";
  if (field.enum_type() == nullptr) return field.has_default_value() ? DefaultLiteral(field) : "";
  const EnumValueDescriptor& value = *field.default_value_enum();
  if (value.number() == 0) return "";
  return absl::StrCat("static_cast<", ValueType(field, schema), ">(", IntLiteral(value.number()),
                      ")");
}

std::vector<std::string> FlagsOf(const FieldDescriptor& field) {
  // The map field checks the enum, since it must keep the whole entry. Both parts are always
  // written.
  const bool in_entry = field.containing_type()->options().map_entry();
  const FieldDescriptor& value = field.is_map() ? *field.message_type()->field(1) : field;
  std::vector<std::string> flags;
  if (field.is_packed()) flags.emplace_back("kPacked");
  if (!field.is_repeated() && !field.has_presence() && !in_entry) flags.emplace_back("kImplicit");
  if (field.real_containing_oneof() != nullptr) flags.emplace_back("kInOneof");
  if (field.is_required()) flags.emplace_back("kRequired");
  if (MustBeUtf8(field)) flags.emplace_back("kUtf8");
  if (IsClosedEnum(value) && !in_entry) flags.emplace_back("kClosedEnum");
  return flags;
}

}  // namespace

FieldKind::FieldKind(const FieldDescriptor& field, const Schema& schema)
    : storage(StorageOf(field, schema)),
      type(ValueType(field, schema)),
      slot_size(storage == Storage::kScalar ? ScalarSize(field) : 8),
      default_value(DefaultOf(field, schema)),
      type_constant("k" + CamelCase(std::string(field.type_name()))),
      flags(FlagsOf(field)) {
  const auto container = [&](const char* name, const std::string& element) {
    return absl::StrCat(InRuntime(name, *field.file(), schema), "<", element, ">");
  };
  const auto hold = [&](const char* constant, const std::string& slot) {
    storage_constant = constant;
    slot_type = slot;
  };
  switch (storage) {
    case Storage::kScalar:
      hold("kScalar", type);
      break;
    case Storage::kString:
      hold("kString", "void*");
      break;
    case Storage::kBlob:
      hold("kBlob", type);
      break;
    case Storage::kMessage:
      hold("kMessage", "void*");
      break;
    case Storage::kRepeatedScalar:
      hold("kRepeatedScalar",
           container("utils::RepeatedField", field.enum_type() != nullptr ? "int" : type));
      break;
    case Storage::kRepeatedString:
      hold("kRepeatedString", container("utils::RepeatedPtrField", type));
      break;
    case Storage::kRepeatedMessage:
      hold("kRepeatedMessage", container("utils::RepeatedPtrField", type));
      break;
    case Storage::kMap:
      hold("kMap", container("utils::Map", type));
      break;
  }
}

}  // namespace onnxlight::generator
