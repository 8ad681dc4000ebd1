// A row has seven fields, parted by ";". Each is a list of words:
//   name, domain and version
//   traits
//   the least and most inputs, and outputs; -1 for no bound
//   constraints, as NAME:TYPES:TYPES_IN_ONNXRUNTIME
//   inputs, as NAME:CONSTRAINT:MARK; "?" is optional, "*" variadic, "+" variadic of mixed types
//   outputs, likewise
//   attributes, as NAME:TYPE:REST; the rest is "!" if it is required, or "=" and its default
// TYPES lists forms: a letter of kFormLetters, and the mask of its element types in hexadecimal.
#include "onnxlight/ops/row.h"

#include <absl/strings/numbers.h>

#include <algorithm>
#include <charconv>

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

// In the order of TypeSet::Form.
constexpr std::string_view kFormLetters = "tsoqpinIN";
// In the order of their bits.
constexpr std::string_view kTraitNames[] = {
    "unary",      "broadcast", "commutative", "random",    "control",   "anyattribute", "changed",
    "deprecated", "standard",  "function",    "ortschema", "ortkernel", "movement"};

// Cuts off what comes before the separator.
std::string_view Take(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(head.size() + 1, text.size()));
  return head;
}

template <class T = int>
T NumberOf(std::string_view text, int base = 10) {
  T number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number, base);
  return number;
}

float FloatOf(std::string_view text) {
  float number = 0;
  return absl::SimpleAtof({text.data(), text.size()}, &number) ? number : 0;
}

TypeSet ParseTypes(std::string_view text) {
  TypeSet types;
  while (!text.empty()) {
    const std::string_view form = Take(text, ',');
    types.element_types[kFormLetters.find(form[0])] = NumberOf<uint64_t>(form.substr(1), 16);
  }
  return types;
}

std::vector<Parameter> ParseParameters(std::string_view field, const Operator& op) {
  std::vector<Parameter> parameters;
  while (!field.empty()) {
    std::string_view word = Take(field, ' ');
    Parameter& parameter = parameters.emplace_back();
    parameter.name = Take(word, ':');
    const auto found = std::ranges::find(op.constraints, Take(word, ':'), &TypeConstraint::name);
    parameter.constraint = static_cast<int>(found - op.constraints.begin());
    parameter.is_optional = word == "?";
    parameter.is_variadic = word == "*" || word == "+";
    parameter.is_homogeneous = word != "+";
  }
  return parameters;
}

AttributeProto ParseDefault(const AttributeSpec& spec, std::string_view text) {
  AttributeProto value;
  value.set_name(spec.name);
  value.set_type(spec.type);
  if (spec.type == AttributeProto::INT) value.set_i(NumberOf<int64_t>(text));
  if (spec.type == AttributeProto::FLOAT) value.set_f(FloatOf(text));
  if (spec.type == AttributeProto::STRING) value.set_s(text);
  while (!text.empty()) {
    const std::string_view item = Take(text, ',');
    if (spec.type == AttributeProto::INTS) value.add_ints(NumberOf<int64_t>(item));
    if (spec.type == AttributeProto::FLOATS) value.add_floats(FloatOf(item));
    if (spec.type == AttributeProto::STRINGS) value.add_strings(item);
  }
  return value;
}

AttributeSpec ParseAttribute(std::string_view word) {
  AttributeSpec spec;
  spec.name = Take(word, ':');
  spec.type = static_cast<AttributeProto::AttributeType>(NumberOf(Take(word, ':')));
  spec.is_required = word == "!";
  if (word.starts_with('=')) spec.default_value = ParseDefault(spec, word.substr(1));
  return spec;
}

}  // namespace

RowKey KeyOfRow(std::string_view row) {
  return {Take(row, ' '), NormalDomain(Take(row, ' ')), NumberOf(row)};
}

Operator ParseRow(std::string_view row) {
  Operator op;
  const RowKey key = KeyOfRow(Take(row, ';'));
  op.name = key.name;
  op.domain = key.domain;
  op.since_version = key.since_version;
  for (std::string_view traits = Take(row, ';'); !traits.empty();) {
    op.traits |= 1U << (std::ranges::find(kTraitNames, Take(traits, ' ')) - kTraitNames);
  }
  std::string_view counts = Take(row, ';');
  for (int* count : {&op.min_inputs, &op.max_inputs, &op.min_outputs, &op.max_outputs}) {
    *count = NumberOf(Take(counts, ' '));
    if (*count < 0) *count = kUnbounded;
  }
  for (std::string_view constraints = Take(row, ';'); !constraints.empty();) {
    std::string_view word = Take(constraints, ' ');
    op.constraints.push_back({Take(word, ':'), ParseTypes(Take(word, ':')), ParseTypes(word)});
  }
  op.inputs = ParseParameters(Take(row, ';'), op);
  op.outputs = ParseParameters(Take(row, ';'), op);
  while (!row.empty()) op.attributes.push_back(ParseAttribute(Take(row, ' ')));
  return op;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
