// What an .ort file says about an operator, and a model does not.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

enum class Support : uint8_t {
  kPlain,
  kFunction,  // onnxruntime has no kernel, and expands it only as it loads an ONNX file.
  kRemoved,
};

struct Parameter {
  // What kernels know it by: its type constraint, such as "T", or else its own name.
  std::string_view constraint;
  int32_t fixed_type = 0;  // The element type of an output that can have only one.
  bool is_variadic = false;
};

struct Operator {
  int since_version = 0;
  Support support = Support::kPlain;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<AttributeProto> defaults;
  // The constraints for which onnxruntime's CPU kernels take float, but not float16.
  std::vector<std::string_view> lacking_float16;
  // The element types of the first input for which it is a kFunction after all.
  std::vector<int32_t> expanded_types;
};

// The formal parameter of a node's input or output, or null if the node has too many.
const Parameter* ParameterAt(const std::vector<Parameter>& parameters, int index);

// Null if the domain has no such operator in that opset. The result lasts.
const Operator* FindOperator(std::string_view domain, std::string_view op_type, int64_t opset);
// 0 for a domain that is not in the table.
int NewestOpset(std::string_view domain);

// The standard domain has two spellings.
inline std::string_view NormalDomain(std::string_view domain) {
  return domain == "ai.onnx" ? "" : domain;
}

// Versions by their normal domain.
using Opsets = std::map<std::string, int64_t, std::less<>>;
Opsets OpsetsOf(const utils::RepeatedPtrField<OperatorSetIdProto>& imports);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
