// Every version of every operator of ONNX and of onnxruntime's CPU domains. What these functions
// return lasts until the program ends, and threads may call them at once.
#pragma once

#include <climits>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "onnxlight/ops/domains.h"
#include "onnxlight/ops/type_set.h"

namespace ONNX_LIGHT_NAMESPACE::ops {

inline constexpr int kUnbounded = INT_MAX;

enum Trait : uint32_t {
  // Each element comes from the one at its place in the first input. Any other input is a scalar,
  // or only gives a type.
  kUnary = 1 << 0,
  // Each element comes from those at its place in the inputs, broadcast as numpy does.
  kBroadcast = 1 << 1,
  kCommutative = 1 << 2,
  // It may give other results for the same inputs.
  kRandom = 1 << 3,
  // The session runs its subgraphs itself.
  kControlFlow = 1 << 4,
  // It takes attributes that it does not list.
  kAnyAttribute = 1 << 5,
  // A node that fits both this version and the one before may give another result in this one.
  kChangedMeaning = 1 << 6,
  // It was taken out of its domain at this version.
  kDeprecated = 1 << 7,
  // ONNX defines this version. Without it, only onnxruntime does, whatever the domain.
  kStandard = 1 << 8,
  // ONNX also defines it by other operators.
  kFunction = 1 << 9,
  kOnnxruntimeSchema = 1 << 10,
  // onnxruntime has a CPU kernel for this version, on x86-64.
  kOnnxruntimeKernel = 1 << 11,
  // Its outputs only repeat elements of the inputs that share their type, or a constant.
  kMovement = 1 << 12,
};

// The parameters that share one have the same type. A parameter of a fixed type has its own.
struct TypeConstraint {
  std::string_view name;  // Such as "T"; for a fixed type, the parameter's name.
  TypeSet types;
  // What onnxruntime's CPU kernels take. Empty if they do not say.
  TypeSet onnxruntime_types;
};

// An input or output.
struct Parameter {
  std::string_view name;
  int constraint = 0;  // An index into Operator::constraints.
  bool is_optional = false;
  bool is_variadic = false;    // Only the last can be.
  bool is_homogeneous = true;  // If not, each value of a variadic one has a type of its own.
};

struct AttributeSpec {
  std::string_view name;
  AttributeProto::AttributeType type = AttributeProto::UNDEFINED;
  bool is_required = false;
  std::optional<AttributeProto> default_value;
};

// One version of an operator.
struct ONNX_LIGHT_OPS_API Operator {
  // Whether it has any of them.
  bool Is(uint32_t some_traits) const { return (traits & some_traits) != 0; }
  // The parameter that a node's input or output fills; null past the last.
  const Parameter* Input(size_t index) const;
  const Parameter* Output(size_t index) const;
  // Null if it has none of that name.
  const AttributeSpec* Attribute(std::string_view attribute_name) const;

  std::string_view name;
  std::string_view domain;  // Normal.
  int since_version = 0;
  uint32_t traits = 0;
  int min_inputs = 0;
  int max_inputs = 0;  // Or kUnbounded.
  int min_outputs = 0;
  int max_outputs = 0;
  std::vector<TypeConstraint> constraints;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<AttributeSpec> attributes;  // By name.
};

// The version that is in force at `opset`; null if there is none yet. An opset past the newest
// gets the newest version.
ONNX_LIGHT_OPS_API const Operator* FindOperator(std::string_view domain, std::string_view op_type,
                                                int64_t opset = INT64_MAX);
// From the oldest on; empty for an operator that the table lacks.
ONNX_LIGHT_OPS_API std::vector<const Operator*> VersionsOf(std::string_view domain,
                                                           std::string_view op_type);
// Sorted.
ONNX_LIGHT_OPS_API std::vector<std::string_view> OperatorNames(std::string_view domain);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
