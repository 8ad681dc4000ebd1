#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "generator/emit.h"
#include "generator/literals.h"
#include "generator/names.h"

namespace onnxlight::generator {
namespace {

std::vector<const EnumValueDescriptor*> ValuesByNumber(const EnumDescriptor& enumeration) {
  std::vector<const EnumValueDescriptor*> values = ValuesOf(enumeration);
  std::stable_sort(values.begin(), values.end(),
                   [](const auto* a, const auto* b) { return a->number() < b->number(); });
  return values;
}

// The highest value plus one would overflow.
bool HasArraySize(const EnumDescriptor& enumeration) {
  return ValuesByNumber(enumeration).back()->number() != INT32_MAX;
}

std::map<std::string, std::string> Variables(const EnumDescriptor& enumeration) {
  return {{"type", TypeName(enumeration)},
          {"name", std::string(enumeration.name())},
          {"alias", SafeTypeName(std::string(enumeration.name()))},
          {"prefix", ValuePrefix(enumeration)}};
}

}  // namespace

void EmitEnum(const EnumDescriptor& enumeration, const Schema& schema, Printer& out) {
  std::map<std::string, std::string> variables = Variables(enumeration);
  variables["doc"] = TrailingComment(DocOf(enumeration));
  out.Print(variables, "enum $type$ : int {$doc$\n");
  for (const EnumValueDescriptor* value : ValuesOf(enumeration)) {
    out.Print("  $name$ = $number$,$doc$\n", "name", ValuePrefix(enumeration) + ValueName(*value),
              "number", IntLiteral(value->number()), "doc", TrailingComment(DocOf(*value)));
  }
  if (schema.StandsIn(*enumeration.file()) && !IsClosedEnum(enumeration)) {
    // Programs name these in a switch, to keep the compiler from warning that they do not.
    out.Print(variables,
              "  $prefix$$type$_INT_MIN_SENTINEL_DO_NOT_USE_ = -2147483647 - 1,\n"
              "  $prefix$$type$_INT_MAX_SENTINEL_DO_NOT_USE_ = 2147483647,\n");
  }
  const std::vector<const EnumValueDescriptor*> sorted = ValuesByNumber(enumeration);
  variables["min"] = ValueName(*sorted.front());
  variables["max"] = ValueName(*sorted.back());
  out.Print(variables,
            "};\n"
            "ONNX_LIGHT_OF_SCHEMA inline constexpr $type$ $prefix$$name$_MIN = $prefix$$min$;\n"
            "ONNX_LIGHT_OF_SCHEMA inline constexpr $type$ $prefix$$name$_MAX = $prefix$$max$;\n");
  if (HasArraySize(enumeration)) {
    out.Print(variables,
              "ONNX_LIGHT_OF_SCHEMA inline constexpr int $prefix$$name$_ARRAYSIZE = "
              "$prefix$$name$_MAX + 1;\n");
  }
  out.Print(
      variables,
      "ONNX_LIGHT_OF_SCHEMA ONNX_LIGHT_PROTO_API extern const ONNX_LIGHT_WIRE::EnumTable "
      "_$type$_table;\n"
      "ONNX_LIGHT_PROTO_API bool $type$_IsValid(int value);\n"
      "ONNX_LIGHT_OF_SCHEMA ONNX_LIGHT_PROTO_API const ::std::string& $type$_Name(int value);\n"
      "ONNX_LIGHT_PROTO_API bool $type$_Parse(::std::string_view name, $type$* value);\n"
      "ONNX_LIGHT_OF_SCHEMA inline const ::ONNX_LIGHT_NAMESPACE::utils::EnumDescriptor* "
      "$type$_descriptor() {\n"
      "  return ONNX_LIGHT_WIRE::DescriptorOf(_$type$_table);\n"
      "}\n"
      "inline const ONNX_LIGHT_WIRE::EnumTable& _table_of($type$) { return _$type$_table; }\n\n");
}

void EmitEnumAliases(const EnumDescriptor& enumeration, Printer& out) {
  std::map<std::string, std::string> variables = Variables(enumeration);
  out.Print(variables, "using $alias$ = $type$;\n");
  for (const EnumValueDescriptor* value : ValuesOf(enumeration)) {
    variables["value"] = ValueName(*value);
    out.Print(variables, "static constexpr $alias$ $value$ = $prefix$$value$;\n");
  }
  out.Print(variables,
            "ONNX_LIGHT_OF_SCHEMA static constexpr $alias$ $name$_MIN = $prefix$$name$_MIN;\n"
            "ONNX_LIGHT_OF_SCHEMA static constexpr $alias$ $name$_MAX = $prefix$$name$_MAX;\n");
  if (HasArraySize(enumeration)) {
    out.Print(
        variables,
        "ONNX_LIGHT_OF_SCHEMA static constexpr int $name$_ARRAYSIZE = $prefix$$name$_ARRAYSIZE;\n");
  }
  out.Print(variables,
            "static const ::ONNX_LIGHT_NAMESPACE::utils::EnumDescriptor* $name$_descriptor() {\n"
            "  return $type$_descriptor();\n"
            "}\n"
            "static bool $name$_IsValid(int _value) { return $type$_IsValid(_value); }\n"
            "static const ::std::string& $name$_Name(int _value) { return $type$_Name(_value); }\n"
            "static bool $name$_Parse(::std::string_view _name, $alias$* _value) {\n"
            "  return $type$_Parse(_name, _value);\n"
            "}\n\n");
}

void EmitEnumTable(const EnumDescriptor& enumeration, const char* linkage, Printer& out) {
  std::map<std::string, std::string> variables = Variables(enumeration);
  variables["inline"] = linkage;
  variables["own"] = OwnDataPrefix(linkage);
  variables["full_name"] = NameAndNotes(enumeration);
  variables["file"] = FileTableName(*enumeration.file());
  variables["count"] = absl::StrCat(enumeration.value_count());
  out.Print(variables, "$own$constexpr ONNX_LIGHT_WIRE::EnumValue _$type$_values[] = {\n");
  for (const EnumValueDescriptor* value : ValuesByNumber(enumeration)) {
    out.Print("    {$number$, \"$name$\"},\n", "number", IntLiteral(value->number()), "name",
              std::string(value->name()));
  }
  out.Print(
      variables,
      "};\n"
      "$inline$const ONNX_LIGHT_WIRE::EnumTable _$type$_table{\n"
      "    $full_name$,\n"
      "    _$type$_values, $count$, &$file$};\n"
      "$inline$bool $type$_IsValid(int value) { return _$type$_table.Find(value) != nullptr; }\n"
      "$inline$const ::std::string& $type$_Name(int value) {\n"
      "  static const ONNX_LIGHT_WIRE::EnumNames names(_$type$_table);\n"
      "  return names[value];\n"
      "}\n"
      "$inline$bool $type$_Parse(::std::string_view name, $type$* value) {\n"
      "  return ONNX_LIGHT_WIRE::ParseEnum(_$type$_table, name, value);\n"
      "}\n\n");
}

}  // namespace onnxlight::generator
