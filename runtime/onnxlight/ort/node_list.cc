#include "onnxlight/ort/node_list.h"

#include "onnxlight/ort/graph_order.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::ort {
namespace {

AttributeProto Named(std::string_view name, AttributeProto::AttributeType type) {
  AttributeProto attribute;
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace

const AttributeProto* FindAttribute(const NodeProto& node, std::string_view name) {
  for (const AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == name) return &attribute;
  }
  return nullptr;
}

const AttributeProto& AttributeOf(const NodeProto& node, std::string_view name) {
  const AttributeProto* attribute = FindAttribute(node, name);
  return attribute != nullptr ? *attribute : AttributeProto::default_instance();
}

std::string InputOf(const NodeProto& node, int index) {
  return index < node.input_size() ? node.input(index) : "";
}

AttributeProto IntAttribute(std::string_view name, int64_t value) {
  AttributeProto attribute = Named(name, AttributeProto::INT);
  attribute.set_i(value);
  return attribute;
}

AttributeProto FloatAttribute(std::string_view name, float value) {
  AttributeProto attribute = Named(name, AttributeProto::FLOAT);
  attribute.set_f(value);
  return attribute;
}

void FreshNames::Reserve(const GraphProto& graph) {
  for (const std::string_view name : DefinedNames(graph)) taken_.emplace(name);
  for (const NodeProto& node : graph.node()) {
    taken_.insert(node.name());
    for (const AttributeProto& attribute : node.attribute()) {
      if (attribute.has_g()) Reserve(attribute.g());
    }
  }
}

std::string FreshNames::Make(std::string_view stem) {
  std::string name;
  do {
    name = wire::Concat({stem, "_", ++count_});
  } while (taken_.contains(name));
  return name;
}

std::string NodeList::Add(std::string_view op_type, Names inputs, Attributes attributes) {
  NodeProto& node = nodes_.emplace_back();
  node.set_op_type(op_type);
  for (const std::string_view input : inputs) node.add_input(input);
  for (const AttributeProto& attribute : attributes) {
    // What AttributeOf did not find.
    if (attribute.has_name()) *node.add_attribute() = attribute;
  }
  node.add_output(names_.Make(op_type));
  return node.output(0);
}

std::string NodeList::Constant(TensorProto tensor) {
  AttributeProto value = Named("value", AttributeProto::TENSOR);
  *value.mutable_t() = std::move(tensor);
  return Add("Constant", {}, {value});
}

std::string NodeList::Real(double value, int32_t data_type) {
  return Constant(tensors::MakeTensor<double>("", {}, {value}, data_type));
}

std::string NodeList::Integer(int64_t value) {
  return Constant(tensors::MakeTensor<int64_t>("", {}, {value}));
}

std::string NodeList::Integers(const std::vector<int64_t>& values) {
  return Constant(tensors::MakeTensor("", {std::ssize(values)}, values));
}

std::string NodeList::Cast(std::string_view input, int32_t data_type) {
  return Add("Cast", {input}, {IntAttribute("to", data_type)});
}

std::string NodeList::OnAxis(std::string_view op_type, std::string_view input, int64_t axis) {
  if (opset_ >= (op_type.starts_with("Reduce") ? 18 : 13)) {
    return Add(op_type, {input, Integers({axis})});
  }
  AttributeProto axes = Named("axes", AttributeProto::INTS);
  axes.add_ints(axis);
  return Add(op_type, {input}, {axes});
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
