#include "onnxlight/ops/attributes.h"

#include "onnxlight/ops/table.h"

namespace ONNX_LIGHT_NAMESPACE::ops {
namespace {

template <class T, class Field>
TensorProto ListTensor(const Field& field) {
  return tensors::MakeTensor<T>("", {field.size()}, {field.begin(), field.end()});
}

}  // namespace

const AttributeProto* FindAttribute(const AttributeList& attributes, std::string_view name) {
  for (const AttributeProto& attribute : attributes) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

AttributeProto::AttributeType TypeOf(const AttributeProto& attribute) {
  if (attribute.type() != AttributeProto::UNDEFINED) return attribute.type();
  if (attribute.has_f()) return AttributeProto::FLOAT;
  if (attribute.has_i()) return AttributeProto::INT;
  if (attribute.has_s()) return AttributeProto::STRING;
  if (attribute.has_t()) return AttributeProto::TENSOR;
  if (attribute.has_g()) return AttributeProto::GRAPH;
  if (attribute.floats_size() != 0) return AttributeProto::FLOATS;
  if (attribute.ints_size() != 0) return AttributeProto::INTS;
  if (attribute.strings_size() != 0) return AttributeProto::STRINGS;
  return AttributeProto::UNDEFINED;
}

bool HasType(const AttributeProto& attribute, AttributeProto::AttributeType type) {
  const AttributeProto::AttributeType actual = TypeOf(attribute);
  return actual == type || actual == AttributeProto::UNDEFINED;
}

std::optional<TensorProto> ConstantTensor(const AttributeProto& attribute) {
  static const Operator& constant = *FindOperator("", "Constant");
  const AttributeSpec* spec = constant.Attribute(attribute.name());
  if (spec == nullptr || !HasType(attribute, spec->type) || !attribute.ref_attr_name().empty()) {
    return std::nullopt;
  }
  switch (spec->type) {
    case AttributeProto::TENSOR:
      return attribute.has_t() ? std::optional(attribute.t()) : std::nullopt;
    case AttributeProto::INT:
      return tensors::MakeTensor<int64_t>("", {}, {attribute.i()});
    case AttributeProto::FLOAT:
      return tensors::MakeTensor<float>("", {}, {attribute.f()});
    case AttributeProto::STRING:
      return tensors::MakeTensor<std::string>("", {}, {attribute.s()});
    case AttributeProto::INTS:
      return ListTensor<int64_t>(attribute.ints());
    case AttributeProto::FLOATS:
      return ListTensor<float>(attribute.floats());
    case AttributeProto::STRINGS:
      return ListTensor<std::string>(attribute.strings());
    default:
      return std::nullopt;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ops
