#include "onnxlight/ort/operators.h"

#include <algorithm>
#include <charconv>

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

using enum Support;

constexpr const char* kStandard = "";
constexpr const char* kMl = "ai.onnx.ml";
constexpr const char* kMicrosoft = "com.microsoft";
constexpr const char* kNchwc = "com.microsoft.nchwc";

// The versions of an operator that look alike. Lists are separated by '|'.
struct Row {
  const char* domain;
  const char* op_type;
  const char* versions;
  Support support;
  const char* inputs;    // CONSTRAINT, and '*' if it is variadic.
  const char* outputs;   // The same, or CONSTRAINT:ELEMENT_TYPE.
  const char* defaults;  // NAME:KIND:VALUE, of kind i, f or s; a capital takes a list with commas.
  const char* lacking_float16;
  const char* expanded_types;
};

constexpr Row kRows[] = {
#include "onnxlight/ort/operator_table.inc"
};

std::string_view TakeUntil(std::string_view& text, char separator) {
  const std::string_view word = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(word.size() + 1, text.size()));
  return word;
}

template <class T>
T Number(std::string_view text) {
  T number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::vector<Parameter> ReadParameters(std::string_view list) {
  std::vector<Parameter> parameters;
  while (!list.empty()) {
    std::string_view text = TakeUntil(list, '|');
    Parameter& parameter = parameters.emplace_back();
    parameter.is_variadic = text.ends_with('*');
    text = TakeUntil(text, '*');
    parameter.constraint = TakeUntil(text, ':');
    parameter.fixed_type = Number<int32_t>(text);
  }
  return parameters;
}

AttributeProto ReadDefault(std::string_view text) {
  AttributeProto attribute;
  attribute.set_name(TakeUntil(text, ':'));
  switch (TakeUntil(text, ':').front()) {
    case 'i':
      attribute.set_type(AttributeProto::INT);
      attribute.set_i(Number<int64_t>(text));
      break;
    case 'f':
      attribute.set_type(AttributeProto::FLOAT);
      attribute.set_f(Number<float>(text));
      break;
    case 's':
      attribute.set_type(AttributeProto::STRING);
      attribute.set_s(text);
      break;
    case 'I':
      attribute.set_type(AttributeProto::INTS);
      while (!text.empty()) attribute.add_ints(Number<int64_t>(TakeUntil(text, ',')));
      break;
    case 'F':
      attribute.set_type(AttributeProto::FLOATS);
      while (!text.empty()) attribute.add_floats(Number<float>(TakeUntil(text, ',')));
      break;
    default:
      attribute.set_type(AttributeProto::STRINGS);
      while (!text.empty()) attribute.add_strings(TakeUntil(text, ','));
  }
  return attribute;
}

struct Table {
  // By domain and operator, then by version.
  std::map<std::pair<std::string_view, std::string_view>, std::map<int64_t, Operator>> operators;
  std::map<std::string_view, int> newest_opsets;

  Table() {
    for (const Row& row : kRows) {
      Operator entry;
      entry.support = row.support;
      entry.inputs = ReadParameters(row.inputs);
      entry.outputs = ReadParameters(row.outputs);
      for (std::string_view list = row.expanded_types; !list.empty();) {
        entry.expanded_types.push_back(Number<int32_t>(TakeUntil(list, '|')));
      }
      for (std::string_view list = row.defaults; !list.empty();) {
        entry.defaults.push_back(ReadDefault(TakeUntil(list, '|')));
      }
      for (std::string_view list = row.lacking_float16; !list.empty();) {
        entry.lacking_float16.push_back(TakeUntil(list, '|'));
      }
      for (std::string_view list = row.versions; !list.empty();) {
        entry.since_version = Number<int>(TakeUntil(list, '|'));
        operators[{row.domain, row.op_type}].emplace(entry.since_version, entry);
        newest_opsets[row.domain] = std::max(newest_opsets[row.domain], entry.since_version);
      }
    }
  }
};

const Table& TheTable() {
  static const Table kTable;
  return kTable;
}

}  // namespace

const Parameter* ParameterAt(const std::vector<Parameter>& parameters, int index) {
  if (std::cmp_less(index, parameters.size())) return &parameters[index];
  return !parameters.empty() && parameters.back().is_variadic ? &parameters.back() : nullptr;
}

const Operator* FindOperator(std::string_view domain, std::string_view op_type, int64_t opset) {
  const auto versions = TheTable().operators.find({domain, op_type});
  if (versions == TheTable().operators.end()) return nullptr;
  const auto later = versions->second.upper_bound(opset);
  return later != versions->second.begin() ? &std::prev(later)->second : nullptr;
}

int NewestOpset(std::string_view domain) {
  const auto found = TheTable().newest_opsets.find(domain);
  return found != TheTable().newest_opsets.end() ? found->second : 0;
}

Opsets OpsetsOf(const utils::RepeatedPtrField<OperatorSetIdProto>& imports) {
  Opsets opsets;
  for (const OperatorSetIdProto& opset : imports) {
    opsets[std::string(NormalDomain(opset.domain()))] = opset.version();
  }
  return opsets;
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
