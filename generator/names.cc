#include "generator/names.h"

#include <map>
#include <set>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace onnxlight::generator {
namespace {

std::set<std::string> Words(const char* text) { return absl::StrSplit(text, ' '); }

const std::set<std::string>& Keywords() {
  static const std::set<std::string> kWords = Words(
      "NULL alignas alignof and and_eq asm assert auto bitand bitor bool break case catch char "
      "char8_t char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default default_instance delete do double "
      "dynamic_cast else enum explicit export extern false float for friend goto if inline int "
      "int32_t int64_t long mutable namespace new noexcept not not_eq nullptr operator or or_eq "
      "private protected public register reinterpret_cast requires return short signed sizeof "
      "static static_assert static_cast struct switch template this thread_local throw true try "
      "typedef typeid typename typeof uint32_t uint64_t union unsigned using virtual void volatile "
      "wchar_t while xor xor_eq");
  return kWords;
}

template <class Type>
std::string Flatten(const Type& type) {
  const Descriptor* outer = type.containing_type();
  return absl::StrCat(outer != nullptr ? Flatten(*outer) + "_" : "", type.name());
}

}  // namespace

std::string SafeName(const std::string& name) {
  return Keywords().contains(name) ? name + "_" : name;
}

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
  return SafeName(Flatten(message) + (message.options().map_entry() ? "_DoNotUse" : ""));
}

std::string TypeName(const EnumDescriptor& enumeration) { return SafeName(Flatten(enumeration)); }

std::string ValuePrefix(const EnumDescriptor& enumeration) {
  return enumeration.containing_type() != nullptr ? TypeName(enumeration) + "_" : "";
}

std::string ValueName(const EnumValueDescriptor& value) {
  return SafeName(std::string(value.name()));
}

std::string FieldName(const FieldDescriptor& field) {
  return SafeName(absl::AsciiStrToLower(field.name()));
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
  for (const std::string& name : Words("_self _storage _fields _table _type _default _has _set_has "
                                       "_clear_has _clear_field _free_field _select _swap _destroy "
                                       "_construct_from New Swap CopyFrom")) {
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
  for (const FieldDescriptor* field : FieldsOf(message)) {
    const std::string name = FieldName(*field);
    claim(name, *field);
    claim("clear_" + name, *field);
    if (field->has_presence()) claim("has_" + name, *field);
    if (!field->is_repeated()) continue;
    claim(name + "_size", *field);
    claim("mutable_" + name, *field);
  }
  for (const OneofDescriptor* oneof : OneofsOf(message)) {
    claim(absl::StrCat(oneof->name(), "_case"), *oneof);
    claim(absl::StrCat("clear_", oneof->name()), *oneof);
  }
  for (int i = 0; i < message.nested_type_count(); ++i) {
    claim(SafeName(std::string(message.nested_type(i)->name())), *message.nested_type(i));
  }
  return status;
}

std::vector<std::string> MacroNamesIn(const FileDescriptor& file) {
  static const std::set<std::string> kMacros = Words(
      "BIG_ENDIAN BUFSIZ BYTE_ORDER DEBUG DOMAIN EACCES EAGAIN EBUSY EDOM EEXIST EINVAL EIO ENOENT "
      "ENOMEM EOF EPERM ERANGE ERROR EXIT_FAILURE EXIT_SUCCESS FALSE INFINITY INT32_MAX INT32_MIN "
      "INT64_MAX INT64_MIN INT_MAX INT_MIN LITTLE_ENDIAN NAN NDEBUG OVERFLOW SIGINT SIGKILL "
      "SIGTERM "
      "SIZE_MAX TRUE UINT32_MAX UINT64_MAX UNDERFLOW errno i386 linux major minor stderr stdin "
      "stdout unix");
  std::set<std::string> names;
  for (const Descriptor* message : MessagesOf(file)) {
    for (const FieldDescriptor* field : FieldsOf(*message)) names.insert(FieldName(*field));
  }
  for (const EnumDescriptor* enumeration : EnumsOf(file)) {
    for (const EnumValueDescriptor* value : ValuesOf(*enumeration)) names.insert(ValueName(*value));
  }
  std::erase_if(names, [](const std::string& name) { return !kMacros.contains(name); });
  return {names.begin(), names.end()};
}

}  // namespace onnxlight::generator
