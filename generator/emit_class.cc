// The declaration of a class: one macro for each field, and then the storage.
#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "generator/emit.h"
#include "generator/field_kind.h"
#include "generator/literals.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

const char* SingularMacro(const FieldDescriptor& field, const FieldKind& kind) {
  if (field.real_containing_oneof() != nullptr) {
    return "FIELD_OPTIONAL_ONEOF($type$, $name$, $number$, $oneof$, $doc$)\n";
  }
  if (!field.has_presence()) return "FIELD($type$, $name$, $number$, $doc$)\n";
  if (!kind.default_value.empty())
    return "FIELD_DEFAULT($type$, $name$, $number$, $default$, $doc$)\n";
  if (kind.storage == Storage::kString) return "FIELD_STR($name$, $number$, $doc$)\n";
  if (field.enum_type() != nullptr) return "FIELD_OPTIONAL_ENUM($type$, $name$, $number$, $doc$)\n";
  return "FIELD_OPTIONAL($type$, $name$, $number$, $doc$)\n";
}

const char* MacroOf(const FieldDescriptor& field, const FieldKind& kind) {
  switch (kind.storage) {
    case Storage::kMap:
      return "FIELD_MAP($type$, $name$, $number$, $doc$)\n";
    case Storage::kRepeatedString:
      return "FIELD_REPEATED_STR($type$, $name$, $number$, $doc$)\n";
    case Storage::kRepeatedMessage:
      return "FIELD_REPEATED_PROTO($type$, $name$, $number$, $doc$)\n";
    case Storage::kRepeatedScalar:
      return field.is_packed() ? "FIELD_REPEATED_PACKED($type$, $name$, $number$, $doc$)\n"
                               : "FIELD_REPEATED($type$, $name$, $number$, $doc$)\n";
    default:
      return SingularMacro(field, kind);
  }
}

const char* ProtocMacroOf(const FieldKind& kind) {
  switch (kind.storage) {
    case Storage::kScalar:
      return "ONNX_LIGHT_PB_SCALAR";
    case Storage::kString:
      return "ONNX_LIGHT_PB_STRING";
    case Storage::kMessage:
      return "ONNX_LIGHT_PB_MESSAGE";
    default:
      return nullptr;
  }
}

// A singular field with exactly protoc's accessors.
void EmitProtocField(const FieldDescriptor& field, const FieldKind& kind,
                     std::map<std::string, std::string> variables, Printer& out) {
  const bool in_oneof = field.real_containing_oneof() != nullptr;
  variables["macro"] = ProtocMacroOf(kind);
  variables["slot"] = SlotName(field);
  variables["prepare"] = in_oneof ? absl::StrCat("_select(_index_", FieldName(field), ")") : "";
  variables["doc"] = TrailingComment(DocOf(field));
  out.Print(variables, "$macro$($type$, $name$, $number$, $slot$, $prepare$)$doc$\n");
  if (field.has_presence()) out.Print(variables, "ONNX_LIGHT_PRESENCE($name$)\n");
  if (!kind.default_value.empty()) {
    out.Print(variables, "ONNX_LIGHT_DEFAULT($type$, $number$, $default$)\n");
  }
}

void EmitField(const FieldDescriptor& field, const Schema& schema, Printer& out) {
  const FieldKind kind(field, schema);
  const OneofDescriptor* oneof = field.real_containing_oneof();
  const std::map<std::string, std::string> variables = {
      {"type", kind.type},
      {"name", FieldName(field)},
      {"number", absl::StrCat(field.number())},
      {"oneof", oneof != nullptr ? std::string(oneof->name()) : ""},
      {"default", kind.default_value},
      {"doc", StringLiteral(DocOf(field))}};
  const FieldDescriptor* namesake = FieldNamedAsRelease(field);
  if (schema.StandsIn(*field.file()) && ProtocMacroOf(kind) != nullptr && namesake == nullptr) {
    EmitProtocField(field, kind, variables, out);
    return;
  }
  out.Print(variables, MacroOf(field, kind));
  if (oneof != nullptr && !kind.default_value.empty()) {
    out.Print(variables, "ONNX_LIGHT_DEFAULT($type$, $number$, $default$)\n");
  }
}

// With fields `date` and `release_date`, protoc gives that name to the getter, and release_date__
// to the other. The FIELD macros declare the other as a template, over which a function wins.
void EmitReleaseRenames(const Descriptor& message, Printer& out) {
  for (const FieldDescriptor* field : FieldsOf(message)) {
    const FieldDescriptor* namesake = FieldNamedAsRelease(*field);
    if (namesake == nullptr) continue;
    out.Print(
        "decltype(auto) $getter$() { return ::std::as_const(*this).$getter$(); }\n"
        "[[nodiscard]] auto* $getter$__() { return release_$name$<>(); }\n",
        "getter", FieldName(*namesake), "name", FieldName(*field));
  }
}

// What a class offers of reflection, unless its schema has taken the names.
void EmitReflection(const Descriptor& message, const Schema& schema, Printer& out) {
  const auto is_taken = [&](const std::string& name) {
    const bool names_a_type = TypeName(message) == name ||
                              message.FindEnumTypeByName(name) != nullptr ||
                              message.FindNestedTypeByName(name) != nullptr;
    return (names_a_type && SafeTypeName(name) == name) ||
           message.FindEnumValueByName(name) != nullptr;
  };
  if (!is_taken("descriptor") && !is_taken("GetDescriptor")) out.Print("ONNX_LIGHT_DESCRIPTOR()\n");
  const FieldDescriptor* unknown = message.FindFieldByName("unknown_fields");
  const bool has_own_accessor = unknown != nullptr && FieldName(*unknown) == "unknown_fields";
  if (schema.HasFullRuntime(*message.file()) && !has_own_accessor) {
    out.Print("ONNX_LIGHT_UNKNOWN_FIELD_SET()\n");
  }
}

void EmitOneof(const OneofDescriptor& oneof, Printer& out) {
  const std::string name = absl::StrCat(oneof.name());
  const auto case_of = [](const FieldDescriptor* field) {
    return "k" + CamelCase(std::string(field->name()));
  };
  const std::map<std::string, std::string> variables = {{"name", name},
                                                        {"Name", CamelCase(name)},
                                                        {"NAME", absl::AsciiStrToUpper(name)},
                                                        {"member", FieldName(*oneof.field(0))}};
  out.Print(variables, "\nenum $Name$Case : int {\n");
  for (const FieldDescriptor* field : FieldsOf(oneof)) {
    out.Print("  $case$ = $number$,\n", "case", case_of(field), "number",
              absl::StrCat(field->number()));
  }
  out.Print(variables, "  $NAME$_NOT_SET = 0,\n};\n$Name$Case $name$_case() const {\n");
  for (const FieldDescriptor* field : FieldsOf(oneof)) {
    out.Print("  if (has_$name$()) return $case$;\n", "name", FieldName(*field), "case",
              case_of(field));
  }
  out.Print(variables,
            "  return $NAME$_NOT_SET;\n"
            "}\n"
            "void clear_$name$() { _free_field(_index_$member$); }\n");
}

// An unnamed enum, filled to the width of a line.
void EmitConstants(const std::vector<std::string>& constants, Printer& out) {
  if (constants.empty()) return;
  std::string line = "enum : int {";
  for (const std::string& constant : constants) {
    if (line.size() + constant.size() > 92)
      out.Print("$line$\n", "line", std::exchange(line, "   "));
    absl::StrAppend(&line, " ", constant, &constant != &constants.back() ? "," : " };");
  }
  out.Print("$line$\n", "line", line);
}

void EmitStorage(const Descriptor& message, const Schema& schema, Printer& out) {
  std::vector<std::pair<int, std::string>> slots;
  for (const FieldDescriptor* field : FieldsByNumber(message)) {
    const FieldKind kind(*field, schema);
    const OneofDescriptor* oneof = field->real_containing_oneof();
    if (oneof == nullptr) {
      slots.emplace_back(kind.slot_size, absl::StrCat(kind.slot_type, " ", SlotName(*field)));
    } else if (oneof->field(0) == field) {
      slots.emplace_back(8, "ONNX_LIGHT_WIRE::OneofSlot " + SlotName(*field));
    }
  }
  std::stable_sort(slots.begin(), slots.end(),
                   [](const auto& a, const auto& b) { return a.first > b.first; });
  out.Print("struct _storage {\n");
  if (message.field_count() > 32) {
    out.Print("  ::std::uint32_t _more_bits[$count$]{};\n", "count",
              absl::StrCat((message.field_count() - 1) / 32));
  }
  for (const auto& slot : slots) out.Print("  $slot${};\n", "slot", slot.second);
  out.Print("};\n");
}

void EmitAnyMethods(Printer& out) {
  out.Print(
      "\n"
      "bool PackFrom(const MessageLite& _message,\n"
      "              ::std::string_view _prefix = well_known::kTypeUrlPrefix) {\n"
      "  // The message may be this one.\n"
      "  ::std::string _bytes;\n"
      "  if (!_message.SerializeToString(&_bytes)) return false;\n"
      "  set_type_url(well_known::TypeUrlOf(_prefix, _message._type().name));\n"
      "  set_value(::std::move(_bytes));\n"
      "  return true;\n"
      "}\n"
      "bool UnpackTo(MessageLite* _message) const {\n"
      "  return well_known::TypeNameIn(type_url()) == _message->_type().name &&\n"
      "         _message->ParseFromString(value());\n"
      "}\n"
      "template <class _t>\n"
      "bool Is() const {\n"
      "  return well_known::TypeNameIn(type_url()) == _t::_table.name;\n"
      "}\n"
      "static bool ParseAnyTypeUrl(::std::string_view _url, ::std::string* _type_name) {\n"
      "  const ::std::string_view _name = well_known::TypeNameIn(_url);\n"
      "  if (!_name.empty()) _type_name->assign(_name);\n"
      "  return !_name.empty();\n"
      "}\n");
}

}  // namespace

void EmitClass(const Descriptor& message, const Schema& schema, Printer& out) {
  out.Print("BEGIN_PROTO($name$, $doc$)\n", "name", TypeName(message), "doc",
            StringLiteral(DocOf(message)));
  out.Indent();
  for (int i = 0; i < message.nested_type_count(); ++i) {
    const Descriptor& nested = *message.nested_type(i);
    if (nested.options().map_entry()) continue;
    out.Print("using $alias$ = $type$;\n", "alias", SafeTypeName(std::string(nested.name())),
              "type", TypeName(nested));
  }
  for (int i = 0; i < message.enum_type_count(); ++i) EmitEnumAliases(*message.enum_type(i), out);
  for (const FieldDescriptor* field : FieldsOf(message)) EmitField(*field, schema, out);
  for (const OneofDescriptor* oneof : OneofsOf(message)) EmitOneof(*oneof, out);
  if (IsAny(message)) EmitAnyMethods(out);

  EmitReleaseRenames(message, out);
  EmitReflection(message, schema, out);
  if (schema.StandsIn(*message.file())) {
    out.Print("void UnsafeArenaSwap(_self* _other) noexcept { _swap(*_other); }\n");
  }

  std::vector<std::string> numbers;
  std::vector<std::string> indices;
  for (const FieldDescriptor* field : FieldsByNumber(message)) {
    numbers.push_back(absl::StrCat(NumberName(*field), " = ", field->number()));
    indices.push_back("_index_" + FieldName(*field));
  }
  out.Print("\n");
  EmitConstants(numbers, out);
  EmitConstants(indices, out);
  EmitStorage(message, schema, out);
  EmitInsertionPoint(*message.file(), schema, absl::StrCat("class_scope:", message.full_name()),
                     out);
  out.Outdent();
  out.Print("END_PROTO()\n\n");
}

}  // namespace onnxlight::generator
