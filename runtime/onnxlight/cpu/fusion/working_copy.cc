#include "onnxlight/cpu/fusion/working_copy.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <unordered_set>

#include "onnxlight/ops/attributes.h"
#include "onnxlight/ops/domains.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

std::optional<TensorProto> ConstantIn(const NodeProto& node) {
  if (node.op_type() != "Constant" || !ops::NormalDomain(node.domain()).empty() ||
      node.input_size() != 0 || node.attribute_size() != 1 || node.output_size() != 1 ||
      node.output(0).empty()) {
    return std::nullopt;
  }
  return ops::ConstantTensor(node.attribute(0));
}

}  // namespace

ModelProto WorkingCopy(const ModelProto& model) {
  ModelProto copy;
  copy.set_ir_version(model.ir_version());
  *copy.mutable_opset_import() = model.opset_import();
  *copy.mutable_functions() = model.functions();
  const GraphProto& from = model.graph();
  GraphProto& to = *copy.mutable_graph();
  to.set_name(from.name());
  *to.mutable_input() = from.input();
  // The session takes any shape for an input that is declared as a scalar.
  for (ValueInfoProto& input : *to.mutable_input()) {
    const TypeProto::Tensor& type = input.type().tensor_type();
    if (type.has_shape() && type.shape().dim_size() == 0) {
      input.mutable_type()->mutable_tensor_type()->clear_shape();
    }
  }
  *to.mutable_output() = from.output();
  *to.mutable_initializer() = from.initializer();
  *to.mutable_sparse_initializer() = from.sparse_initializer();
  // A function may be named Constant.
  const bool lifts_constants =
      std::ranges::count(model.functions(), "Constant", &FunctionProto::name) == 0;
  to.mutable_node()->Reserve(from.node_size());
  std::unordered_set<std::string_view> input_names;
  for (const ValueInfoProto& input : from.input()) input_names.insert(input.name());
  for (const NodeProto& source : from.node()) {
    // A third of an exporter's nodes can be these. Under an input's name it would become a default.
    std::optional<TensorProto> tensor = lifts_constants ? ConstantIn(source) : std::nullopt;
    if (tensor && !input_names.contains(source.output(0))) {
      tensor->set_name(source.output(0));
      *to.add_initializer() = std::move(*tensor);
      continue;
    }
    NodeProto& node = *to.add_node();
    node.set_name(source.name());
    node.set_op_type(source.op_type());
    if (!source.domain().empty()) node.set_domain(source.domain());
    if (!source.overload().empty()) node.set_overload(source.overload());
    *node.mutable_input() = source.input();
    *node.mutable_output() = source.output();
    *node.mutable_attribute() = source.attribute();
  }
  return copy;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
