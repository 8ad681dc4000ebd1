// The definition of every version of every operator of ONNX, and of onnxruntime's CPU domains. What
// these functions return lasts until the program ends, and threads may call them at once.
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

// As the most inputs or outputs of an operator, it means that there is no limit.
inline constexpr int kUnbounded = INT_MAX;

// Facts about a version of an operator. They are bits, which Operator::Is tests.
enum Trait : uint32_t {
  // Each output element is computed from the element at the same place in the first input. Any
  // other input is a scalar, or only gives a type.
  kUnary = 1 << 0,
  // Each output element is computed from those at the same place in the inputs, which are broadcast
  // as in numpy.
  kBroadcast = 1 << 1,
  // The order of its inputs does not matter.
  kCommutative = 1 << 2,
  // It may give other results for the same inputs.
  kRandom = 1 << 3,
  // The session runs its subgraphs itself.
  kControlFlow = 1 << 4,
  // It takes attributes that it does not list.
  kAnyAttribute = 1 << 5,
  // A node that is valid in both this version and the one before may give another result in this
  // one.
  kChangedMeaning = 1 << 6,
  // It was removed from its domain at this version.
  kDeprecated = 1 << 7,
  // ONNX defines this version. Without this trait only onnxruntime does, whatever the domain.
  kStandard = 1 << 8,
  // ONNX also defines it as a function of other operators.
  kFunction = 1 << 9,
  // onnxruntime has a schema for this version.
  kOnnxruntimeSchema = 1 << 10,
  // onnxruntime has a CPU kernel for this version, on x86-64.
  kOnnxruntimeKernel = 1 << 11,
  // It only moves elements: each output element is a constant, or a copy of one from an input of
  // the same type.
  kMovement = 1 << 12,
};

// The types that some inputs and outputs may have. Parameters that share a constraint have the same
// type within a node. A parameter of a fixed type has a constraint of its own.
struct TypeConstraint {
  std::string_view name;  // Such as "T"; for a fixed type, the parameter's name.
  TypeSet types;
  // The types that onnxruntime's CPU kernels take. It is empty if they do not say.
  TypeSet onnxruntime_types;
};

// An input or output of an operator.
struct Parameter {
  std::string_view name;
  int constraint = 0;  // An index into Operator::constraints.
  bool is_optional = false;
  bool is_variadic = false;    // Only the last parameter can be variadic.
  bool is_homogeneous = true;  // If false, the values of a variadic one may differ in type.
};

// An attribute that an operator takes.
struct AttributeSpec {
  std::string_view name;
  AttributeProto::AttributeType type = AttributeProto::UNDEFINED;
  bool is_required = false;
  std::optional<AttributeProto> default_value;  // Empty if the schema gives none.
};

// One version of an operator.
struct ONNX_LIGHT_OPS_API Operator {
  // Returns whether it has at least one of these traits, which are joined with `|`.
  bool Is(uint32_t some_traits) const { return (traits & some_traits) != 0; }
  // These return the parameter that a node's input or output at this position fills. Past the last
  // parameter, they return that one if it is variadic, and otherwise null.
  const Parameter* Input(size_t index) const;
  const Parameter* Output(size_t index) const;
  // Returns the attribute of that name, or null if the operator has none.
  const AttributeSpec* Attribute(std::string_view attribute_name) const;

  std::string_view name;
  std::string_view domain;  // The default domain is "".
  int since_version = 0;    // The opset that introduced this version.
  uint32_t traits = 0;
  int min_inputs = 0;
  int max_inputs = 0;  // It may be kUnbounded, and so may max_outputs.
  int min_outputs = 0;
  int max_outputs = 0;
  std::vector<TypeConstraint> constraints;
  std::vector<Parameter> inputs;
  std::vector<Parameter> outputs;
  std::vector<AttributeSpec> attributes;  // Sorted by name.
};

// Returns the version of an operator that applies at `opset`. An opset past the newest gets the
// newest version. Returns null if the operator is unknown, or did not exist yet.
ONNX_LIGHT_OPS_API const Operator* FindOperator(std::string_view domain, std::string_view op_type,
                                                int64_t opset = INT64_MAX);
// Returns all versions of an operator, the oldest first. The list is empty if the operator is
// unknown.
ONNX_LIGHT_OPS_API std::vector<const Operator*> VersionsOf(std::string_view domain,
                                                           std::string_view op_type);
// Returns the names of all operators of a domain, sorted. The list is empty if the domain is
// unknown.
ONNX_LIGHT_OPS_API std::vector<std::string_view> OperatorNames(std::string_view domain);

}  // namespace ONNX_LIGHT_NAMESPACE::ops
