#include "onnxlight/ort/float16.h"

#include <algorithm>

#include "onnxlight/ort/graph_order.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

using tensors::kFloat;
using tensors::kFloat16;

bool Float16Widener::IsFloat16(const std::string& name) const {
  return !name.empty() && scope_.Use(name).tensor_type().elem_type() == kFloat16;
}

bool Float16Widener::LacksKernel(const NodeProto& node, const Operator& op) const {
  for (const auto& [names, parameters] :
       {std::pair(&node.input(), &op.inputs), std::pair(&node.output(), &op.outputs)}) {
    for (int i = 0; i < names->size(); ++i) {
      const std::string_view constraint = ParameterAt(*parameters, i)->constraint;
      if (std::ranges::count(op.lacking_float16, constraint) != 0 && IsFloat16(names->Get(i))) {
        return true;
      }
    }
  }
  return false;
}

std::string Float16Widener::DefineTwin(const std::string& name) {
  TypeProto type = scope_.Use(name);
  type.mutable_tensor_type()->set_elem_type(kFloat);
  const std::string& twin = twins_[name] = names_.Make(name + "_float");
  scope_.Define(twin, type, true);
  return twin;
}

void Float16Widener::AddCast(const std::string& from, const std::string& to, int32_t data_type) {
  NodeProto& cast = *graph_.add_node();
  cast.set_op_type("Cast");
  cast.add_input(from);
  cast.add_output(to);
  *cast.add_attribute() = IntAttribute("to", data_type);
}

void Float16Widener::Add(NodeProto node, const Operator& op) {
  if (!LacksKernel(node, op)) return graph_.mutable_node()->Add(std::move(node));
  for (std::string& name : *node.mutable_input()) {
    if (!IsFloat16(name)) continue;
    if (!twins_.contains(name)) AddCast(name, DefineTwin(name), kFloat);
    name = twins_[name];
  }
  for (AttributeProto& attribute : *node.mutable_attribute()) {
    const std::string& name = attribute.name();
    const bool is_type =
        name.ends_with("dtype") || name == "output_datatype" || name == "stash_type";
    if (is_type && attribute.i() == kFloat16) attribute.set_i(kFloat);
  }
  NodeProto& added = *graph_.add_node() = std::move(node);
  for (std::string& name : *added.mutable_output()) {
    if (!IsFloat16(name)) continue;
    AddCast(DefineTwin(name), name, kFloat16);
    narrowed_.insert(name);
    name = twins_[name];
  }
}

void Float16Widener::Finish() {
  if (narrowed_.empty()) return;
  for (const ValueInfoProto& output : graph_.output()) narrowed_.erase(output.name());
  for (const NodeProto& node : graph_.node()) {
    for (const std::string& name : node.input()) narrowed_.erase(name);
    for (const std::string_view name : ImplicitInputs(node)) narrowed_.erase(std::string(name));
  }
  auto nodes = std::move(*graph_.mutable_node());
  for (NodeProto& node : nodes) {
    if (node.output_size() != 1 || !narrowed_.contains(node.output(0))) {
      graph_.mutable_node()->Add(std::move(node));
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::ort
