// The facts of a schema that parsing does not need, as the notes that reflection/notes.h reads.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "generator/emit.h"
#include "generator/literals.h"

namespace onnxlight::generator {
namespace {

class NoteWriter {
 public:
  void Add(char kind, int number) { absl::StrAppend(&notes_, std::string(1, kind), number); }
  template <class Text>
  void Add(char kind, int number, const Text& text) {
    Add(kind, number);
    absl::StrAppend(&notes_, "=", text.size(), ":", text);
  }
  template <class Range>
  void AddRange(char kind, const Range& range) {
    // Newer versions of libprotoc hide the ends of an extension range behind accessors.
    if constexpr (requires { range.start_number(); }) {
      Add(kind, range.start_number(), absl::StrCat(range.end_number()));
    } else {
      Add(kind, range.start, absl::StrCat(range.end));
    }
  }
  template <class Type>
  void AddReserved(const Type& type) {
    for (int i = 0; i < type.reserved_name_count(); ++i) Add('r', 0, type.reserved_name(i));
    for (int i = 0; i < type.reserved_range_count(); ++i) AddRange('R', *type.reserved_range(i));
  }

  // In short pieces, since compilers limit the length of one literal.
  template <class Text>
  std::string After(const Text& name) const {
    constexpr size_t kPiece = 88;
    std::string literals = StringLiteral(std::string(name) + '\0');
    for (size_t at = 0; at < notes_.size(); at += kPiece) {
      absl::StrAppend(&literals, "\n    ", StringLiteral(notes_.substr(at, kPiece)));
    }
    return literals;
  }

 private:
  std::string notes_;
};

// What a field is called in JSON unless the schema says otherwise.
std::string UsualJsonName(const FieldDescriptor& field) {
  std::string name;
  char previous = '\0';
  for (const char c : field.name()) {
    if (c != '_') name += previous == '_' ? absl::ascii_toupper(static_cast<unsigned char>(c)) : c;
    previous = c;
  }
  return name;
}

// A number is given by its bits, so that no float is ever parsed.
std::string DefaultNote(const FieldDescriptor& field) {
  switch (field.cpp_type()) {
    case FieldDescriptor::CPPTYPE_INT32:
      return absl::StrCat(static_cast<uint32_t>(field.default_value_int32()));
    case FieldDescriptor::CPPTYPE_INT64:
      return absl::StrCat(static_cast<uint64_t>(field.default_value_int64()));
    case FieldDescriptor::CPPTYPE_UINT32:
      return absl::StrCat(field.default_value_uint32());
    case FieldDescriptor::CPPTYPE_UINT64:
      return absl::StrCat(field.default_value_uint64());
    case FieldDescriptor::CPPTYPE_FLOAT:
      return absl::StrCat(std::bit_cast<uint32_t>(field.default_value_float()));
    case FieldDescriptor::CPPTYPE_DOUBLE:
      return absl::StrCat(std::bit_cast<uint64_t>(field.default_value_double()));
    case FieldDescriptor::CPPTYPE_BOOL:
      return field.default_value_bool() ? "1" : "0";
    case FieldDescriptor::CPPTYPE_ENUM:
      return absl::StrCat(field.default_value_enum()->name());
    default:
      return absl::StrCat(field.default_value_string());
  }
}

// Without an edition, the syntax says whether the parts of a map's entry have presence.
bool IsImplicitInEdition(const FieldDescriptor& field) {
  if (!field.containing_type()->options().map_entry() || field.has_presence()) return false;
  google::protobuf::FileDescriptorProto described;
  field.file()->CopyTo(&described);
  return described.syntax() == "editions";
}

}  // namespace

std::string NameAndNotes(const FileDescriptor& file) {
  google::protobuf::FileDescriptorProto described;
  file.CopyTo(&described);
  NoteWriter notes;
  notes.Add('k', 0, file.package());
  if (described.syntax() == "proto3") notes.Add('y', 3);
  if (described.syntax() == "editions") notes.Add('y', 0);
  for (const std::string& import : described.dependency()) notes.Add('i', 0, import);
  return notes.After(file.name());
}

std::string NameAndNotes(const Descriptor& message) {
  NoteWriter notes;
  if (message.options().map_entry()) notes.Add('e', 0);
  if (message.options().deprecated()) notes.Add('p', 0);
  const bool reordered = FieldsOf(message) != FieldsByNumber(message);
  for (const FieldDescriptor* field : FieldsOf(message)) {
    const int number = field->number();
    if (reordered) notes.Add('f', number);
    if (field->json_name() != UsualJsonName(*field)) notes.Add('j', number, field->json_name());
    if (field->has_default_value()) notes.Add('d', number, DefaultNote(*field));
    if (IsImplicitInEdition(*field)) notes.Add('n', number);
    if (field->options().deprecated()) notes.Add('p', number);
  }
  for (int i = 0; i < message.oneof_decl_count(); ++i) {
    const OneofDescriptor& oneof = *message.oneof_decl(i);
    notes.Add('o', i < message.real_oneof_decl_count() ? 1 : 0, oneof.name());
    for (const FieldDescriptor* field : FieldsOf(oneof)) notes.Add('m', field->number());
  }
  notes.AddReserved(message);
  for (int i = 0; i < message.extension_range_count(); ++i) {
    notes.AddRange('X', *message.extension_range(i));
  }
  return notes.After(message.full_name());
}

std::string NameAndNotes(const EnumDescriptor& enumeration) {
  NoteWriter notes;
  if (IsClosedEnum(enumeration)) notes.Add('c', 0);
  const std::vector<const EnumValueDescriptor*> values = ValuesOf(enumeration);
  const auto by_number = [](const auto* a, const auto* b) { return a->number() < b->number(); };
  if (!std::is_sorted(values.begin(), values.end(), by_number)) {
    for (const EnumValueDescriptor* value : values) notes.Add('v', value->number());
  }
  notes.AddReserved(enumeration);
  return notes.After(enumeration.full_name());
}

}  // namespace onnxlight::generator
