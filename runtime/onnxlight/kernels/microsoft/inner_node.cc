#include "onnxlight/kernels/microsoft/inner_node.h"

#include <string>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

NodeProto& OnlyNode(ModelProto& model) { return *model.mutable_graph()->mutable_node(0); }

// Returns the name of the new input.
std::string AddNamedInput(NodeProto& node) {
  std::string name = "input " + std::to_string(node.input_size());
  node.add_input(name);
  return name;
}

AttributeProto& AddAttribute(NodeProto& node, std::string_view name,
                             AttributeProto::AttributeType type) {
  AttributeProto& attribute = *node.add_attribute();
  attribute.set_name(name);
  attribute.set_type(type);
  return attribute;
}

}  // namespace

NodeDraft::NodeDraft(std::string_view op_type, int opset, int outputs)
    : model_(std::make_unique<ModelProto>()) {
  model_->add_opset_import()->set_version(opset);
  GraphProto& graph = *model_->mutable_graph();
  NodeProto& node = *graph.add_node();
  node.set_name("inner step");  // For errors.
  node.set_op_type(op_type);
  for (int index = 0; index < outputs; ++index) {
    node.add_output("output " + std::to_string(index));
    graph.add_output()->set_name(node.output(index));
  }
}

NodeDraft::~NodeDraft() = default;

NodeDraft& NodeDraft::Input(int source) {
  model_->mutable_graph()->add_input()->set_name(AddNamedInput(OnlyNode(*model_)));
  sources_.push_back(source);
  return *this;
}

NodeDraft& NodeDraft::Argument() { return Input(kArgument); }

NodeDraft& NodeDraft::Constant(const Tensor& value) {
  *model_->mutable_graph()->add_initializer() = ToProto(value, AddNamedInput(OnlyNode(*model_)));
  return *this;
}

NodeDraft& NodeDraft::Skipped() {
  OnlyNode(*model_).add_input("");
  return *this;
}

NodeDraft& NodeDraft::Forwarded(RuntimeContext& rt, int outer_input) {
  if (!rt.HasInput(outer_input)) return Skipped();
  if (const Tensor* value = rt.ConstantInput(outer_input)) return Constant(*value);
  return Input(outer_input);
}

NodeDraft& NodeDraft::Int(std::string_view name, int64_t value) {
  AddAttribute(OnlyNode(*model_), name, AttributeProto::INT).set_i(value);
  return *this;
}

NodeDraft& NodeDraft::String(std::string_view name, std::string_view value) {
  AddAttribute(OnlyNode(*model_), name, AttributeProto::STRING).set_s(value);
  return *this;
}

NodeDraft& NodeDraft::Inherited(Attributes& attrs, std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    if (const AttributeProto* found = attrs.Find(name)) *OnlyNode(*model_).add_attribute() = *found;
  }
  return *this;
}

InnerNode::InnerNode(const NodeDraft& draft)
    : session_(std::make_unique<RuntimeSession>(*draft.model_)), sources_(draft.sources_) {}

InnerNode::~InnerNode() = default;

Tensors InnerNode::RunForAll(RuntimeContext& rt, std::initializer_list<Tensor> arguments) const {
  NamedValues inputs;
  const Tensor* argument = arguments.begin();
  for (size_t index = 0; index < sources_.size(); ++index) {
    const int source = sources_[index];
    inputs[session_->inputs()[index].name] =
        source == NodeDraft::kArgument ? *argument++ : rt.Input(source);
  }
  const NamedValues outputs = session_->Run(inputs, rt);
  Tensors results;
  for (const Port& port : session_->outputs()) results.push_back(outputs.at(port.name).tensor());
  return results;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
