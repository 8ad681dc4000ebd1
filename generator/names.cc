#include "generator/names.h"

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace onnxlight::generator {
namespace {

template <class Type>
std::string Flatten(const Type& type) {
  const Descriptor* outer = type.containing_type();
  if (outer == nullptr) return std::string(type.name());
  // For protoc, an underscore that the outer name was given stays.
  return absl::StrCat(NamesAsProtoc() ? TypeName(*outer) : Flatten(*outer), "_", type.name());
}

}  // namespace

std::string CamelCase(const std::string& name) {
  std::string result;
  bool starts_word = true;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (c != '_') result += starts_word ? absl::ascii_toupper(byte) : c;
    starts_word = !absl::ascii_isalpha(byte);
  }
  return result;
}

std::string TypeName(const Descriptor& message) {
  return SafeTypeName(Flatten(message) + (message.options().map_entry() ? "_DoNotUse" : ""));
}

std::string TypeName(const EnumDescriptor& enumeration) {
  return SafeTypeName(Flatten(enumeration));
}

std::string ValuePrefix(const EnumDescriptor& enumeration) {
  return enumeration.containing_type() != nullptr ? TypeName(enumeration) + "_" : "";
}

std::string ValueName(const EnumValueDescriptor& value) {
  return SafeName(std::string(value.name()));
}

std::string FieldName(const FieldDescriptor& field) {
  const std::string name = absl::AsciiStrToLower(field.name());
  const bool is_free =
      name == "descriptor" && field.containing_type()->options().no_standard_descriptor_accessor();
  return is_free ? name : SafeAccessorName(name);
}

const FieldDescriptor* FieldNamedAsRelease(const FieldDescriptor& field) {
  const bool can_release = field.cpp_type() == FieldDescriptor::CPPTYPE_STRING ||
                           field.cpp_type() == FieldDescriptor::CPPTYPE_MESSAGE;
  if (!can_release || field.is_repeated()) return nullptr;
  return field.containing_type()->FindFieldByName("release_" + absl::AsciiStrToLower(field.name()));
}

std::string NumberName(const FieldDescriptor& field) {
  const std::string stem = CamelCase(std::string(field.name()));
  for (const FieldDescriptor* earlier : FieldsOf(*field.containing_type())) {
    if (earlier == &field) break;
    if (CamelCase(std::string(earlier->name())) == stem) {
      return absl::StrCat("k", stem, "FieldNumber_", field.number());
    }
  }
  return absl::StrCat("k", stem, "FieldNumber");
}

std::string SlotName(const FieldDescriptor& field) {
  const OneofDescriptor* oneof = field.real_containing_oneof();
  return (oneof != nullptr ? std::string(oneof->name()) : FieldName(field)) + "_";
}

std::string OwnPath(const FileDescriptor& file, const std::string& extension) {
  const std::string name = absl::StrCat(file.name());
  return absl::StrCat(absl::StripSuffix(absl::StripSuffix(name, ".proto"), ".proto3"), ".onnxlight",
                      extension);
}

std::string ProtocPath(const FileDescriptor& file, const std::string& extension) {
  const std::string name = absl::StrCat(file.name());
  const char* suffix = name.ends_with(".protodevel") ? ".protodevel" : ".proto";
  return absl::StrCat(absl::StripSuffix(name, suffix), ".pb", extension);
}

std::string GuardName(const FileDescriptor& file) {
  std::string guard = "ONNX_LIGHT_GENERATED_";
  for (const char c : absl::StrCat(file.package(), "/", file.name())) {
    const auto byte = static_cast<unsigned char>(c);
    guard += absl::ascii_isalnum(byte) ? std::string(1, c)
                                       : absl::StrCat("_", absl::Hex(byte, absl::kZeroPad2));
  }
  return guard;
}

absl::Status CheckMemberNames(const Descriptor& message) {
  // Members without parameters; others can be overloaded.
  std::map<std::string, std::string> owners;
  for (const char* name : {"_self", "_storage", "_fields", "_table", "_has", "_set_has",
                           "_clear_has", "_clear_field", "_free_field", "_select", "_swap",
                           "_destroy", "_construct_from", "New", "Swap", "CopyFrom"}) {
    owners[name] = "onnxlight itself";
  }
  owners[TypeName(message)] = "the class";
  absl::Status status;
  const auto claim = [&](const std::string& member, const auto& claimant) {
    const std::string name = absl::StrCat(claimant.full_name());
    if (const auto [owner, is_new] = owners.emplace(member, name); !is_new) {
      status.Update(absl::InvalidArgumentError(absl::StrCat(
          name, " needs the C++ name ", member, ", which ", owner->second, " has; rename it")));
    }
  };
  // protoc lets one of these overload a field's getter, which then needs a const object.
  const auto claim_writer = [&](const std::string& member, const auto& claimant) {
    claim(NamesAsProtoc() ? "non-const " + member : member, claimant);
  };
  for (const FieldDescriptor* field : FieldsOf(message)) {
    const std::string name = FieldName(*field);
    claim(name, *field);
    claim_writer("clear_" + name, *field);
    if (field->has_presence()) claim("has_" + name, *field);
    if (!field->is_repeated()) continue;
    claim(name + "_size", *field);
    claim_writer("mutable_" + name, *field);
  }
  for (const OneofDescriptor* oneof : OneofsOf(message)) {
    claim(absl::StrCat(oneof->name(), "_case"), *oneof);
    claim_writer(absl::StrCat("clear_", oneof->name()), *oneof);
  }
  for (int i = 0; i < message.nested_type_count(); ++i) {
    claim(SafeTypeName(std::string(message.nested_type(i)->name())), *message.nested_type(i));
  }
  return status;
}

std::vector<std::string> MacroNamesIn(const FileDescriptor& file) {
  std::set<std::string> names;
  for (const Descriptor* message : MessagesOf(file)) {
    for (const FieldDescriptor* field : FieldsOf(*message)) names.insert(FieldName(*field));
  }
  for (const EnumDescriptor* enumeration : EnumsOf(file)) {
    for (const EnumValueDescriptor* value : ValuesOf(*enumeration)) names.insert(ValueName(*value));
  }
  std::erase_if(names, [](const std::string& name) { return !IsMacroName(name); });
  return {names.begin(), names.end()};
}

}  // namespace onnxlight::generator
