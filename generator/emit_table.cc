// The tables of a file and of a class, and the few members that are defined beside them.
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "generator/emit.h"
#include "generator/field_kind.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

std::string FlagExpression(const std::vector<std::string>& flags) {
  if (flags.empty()) return "0";
  return absl::StrJoin(flags, " | ", [](std::string* out, const std::string& flag) {
    absl::StrAppend(out, "_wire::", flag);
  });
}

std::string MapTableName(const FieldDescriptor& field) {
  return absl::StrCat("_", TypeName(*field.message_type()), "_map");
}

std::string DetailOf(const FieldDescriptor& field, const FieldKind& kind, const Schema& schema) {
  if (field.is_map()) return ", &" + MapTableName(field);
  if (field.message_type() != nullptr) return absl::StrCat(", &", kind.type, "::_table");
  const EnumDescriptor* enumeration = field.enum_type();
  if (enumeration == nullptr) return "";
  return absl::StrCat(", &", schema.Qualifier(*enumeration->file(), *field.file()), "_",
                      TypeName(*enumeration), "_table");
}

}  // namespace

// Files of one package share a namespace, and may be compiled as one.
std::string FileTableName(const FileDescriptor& file) {
  return absl::StrCat("_file_", absl::StripPrefix(GuardName(file), "ONNX_LIGHT_GENERATED_"));
}

void EmitFileTable(const FileDescriptor& file, const char* linkage, Printer& out) {
  const std::map<std::string, std::string> variables = {
      {"file", FileTableName(file)},
      {"own", *linkage != '\0' ? OwnDataPrefix(linkage) : "static "},
      {"name", NameAndNotes(file)}};
  out.Print(variables, "$own$const _wire::MessageTable* const $file$_messages[] = {\n");
  for (const Descriptor* message : MessagesOf(file)) {
    out.Print("    &$class$::_table,\n", "class", TypeName(*message));
  }
  out.Print(variables, "    nullptr};\n$own$const _wire::EnumTable* const $file$_enums[] = {\n");
  for (const EnumDescriptor* enumeration : EnumsOf(file)) {
    out.Print("    &_$type$_table,\n", "type", TypeName(*enumeration));
  }
  out.Print(variables,
            "    nullptr};\n"
            "$own$_wire::FileTable $file${\n"
            "    $name$,\n"
            "    $file$_messages, $file$_enums};\n"
            "$own$const _wire::FileListing $file$_listing($file$);\n\n");
}

void EmitClassTable(const Descriptor& message, const Schema& schema, const char* linkage,
                    Printer& out) {
  std::map<std::string, std::string> variables = {
      {"class", TypeName(message)},
      {"inline", linkage},
      {"own", OwnDataPrefix(linkage)},
      {"full_name", NameAndNotes(message)},
      {"file", FileTableName(*message.file())},
      {"count", absl::StrCat(message.field_count())},
      {"fields",
       message.field_count() != 0 ? absl::StrCat("_", TypeName(message), "_fields") : "nullptr"},
      {"flags", FlagExpression(schema.FlagsOf(message))},
      {"hooks", schema.HoldsTensors(message)
                    ? absl::StrCat("&::", kRuntime, "::external::kFileHooks")
                    : "nullptr"}};

  for (const FieldDescriptor* field : FieldsOf(message)) {
    if (!field->is_map()) continue;
    out.Print("$own$constexpr auto $name$ = _wire::MapTableFor<$types$>(&$entry$::_table);\n",
              "own", OwnDataPrefix(linkage), "name", MapTableName(*field), "types",
              FieldKind(*field, schema).type, "entry", TypeName(*field->message_type()));
  }
  if (message.field_count() != 0) {
    out.Print(variables, "$own$constexpr _wire::FieldEntry $fields$[] = {\n");
    for (const FieldDescriptor* field : FieldsByNumber(message)) {
      const FieldKind kind(*field, schema);
      out.Print({{"name", std::string(field->name())},
                 {"number", absl::StrCat(field->number())},
                 {"class", TypeName(message)},
                 {"slot", SlotName(*field)},
                 {"type", kind.type_constant},
                 {"storage", kind.storage_constant},
                 {"flags", FlagExpression(kind.flags)},
                 {"detail", DetailOf(*field, kind, schema)}},
                "    {\"$name$\", $number$, ONNX_LIGHT_OFFSET($class$, $slot$),\n"
                "     _wire::Type::$type$, _wire::Storage::$storage$, $flags$$detail$},\n");
    }
    out.Print("};\n");
  }
  out.Print(variables,
            "$inline$const _wire::MessageTable $class$::_table{\n"
            "    $full_name$,\n"
            "    sizeof($class$), _wire::Construct<$class$>, $fields$, $count$,\n"
            "    $flags$, $hooks$, &$file$};\n"
            "ONNX_LIGHT_DEFINE_PROTO($class$, $inline$)\n\n");
}

}  // namespace onnxlight::generator
