#include "onnxlight/cpu/fusion/original.h"

#include <algorithm>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// A value is named by its number.
class OriginalWriter {
 public:
  explicit OriginalWriter(const std::vector<ir::Value*>& inputs)
      : values_(inputs.begin(), inputs.end()) {
    for (size_t i = 0; i < inputs.size(); ++i) function_.add_input(std::to_string(i));
  }

  Original Write(ir::Node& last, const ir::Value* extra_output) {
    AddNode(last);
    for (const ir::Value* output : last.outputs()) function_.add_output(NameOf(output));
    if (extra_output != nullptr) function_.add_output(NameOf(extra_output));
    Import("", last.graph().opset());
    return {std::move(nodes_), function_.SerializeAsString()};
  }

 private:
  std::string NameOf(const ir::Value* value) {
    if (value == nullptr) return {};
    if (std::ranges::find(values_, value) == values_.end()) {
      if (value->constant() != nullptr) {
        AddConstant(*value);
      } else {
        Require(value->producer() != nullptr, {"a fusion has left out one of its inputs"});
        AddNode(*value->producer());
      }
    }
    return std::to_string(std::ranges::find(values_, value) - values_.begin());
  }

  std::string Define(const ir::Value* value) {
    if (value == nullptr) return {};
    values_.push_back(value);
    return std::to_string(values_.size() - 1);
  }

  void AddConstant(const ir::Value& value) {
    NodeProto& node = *function_.add_node();
    node.set_op_type("Constant");
    node.add_output(Define(&value));
    AttributeProto& attribute = *node.add_attribute();
    attribute.set_name("value");
    attribute.set_type(AttributeProto::TENSOR);
    TensorProto& tensor = *attribute.mutable_t() = *value.constant();
    // The bytes of an external tensor would not be serialized.
    tensor.clear_data_location();
    tensor.clear_external_data();
  }

  void AddNode(ir::Node& node) {
    for (const ir::Value* input : node.inputs()) NameOf(input);  // Their nodes come first.
    NodeProto& proto = *function_.add_node();
    proto.set_op_type(node.op_type());
    if (!node.domain().empty()) proto.set_domain(node.domain());
    if (!node.name().empty()) proto.set_name(node.name());
    for (const ir::Attribute& attribute : node.attributes()) {
      *proto.add_attribute() = attribute.proto();
    }
    for (const ir::Value* input : node.inputs()) proto.add_input(NameOf(input));
    for (const ir::Value* output : node.outputs()) proto.add_output(Define(output));
    Import(node.domain(), node.opset());
    nodes_.push_back(&node);
  }

  void Import(const std::string& domain, int64_t version) {
    const auto& imports = function_.opset_import();
    if (std::ranges::find(imports, domain, &OperatorSetIdProto::domain) != imports.end()) return;
    OperatorSetIdProto& import = *function_.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }

  std::vector<const ir::Value*> values_;
  std::vector<ir::Node*> nodes_;
  FunctionProto function_;
};

}  // namespace

Original OriginalBetween(const std::vector<ir::Value*>& inputs, ir::Node& last,
                         const ir::Value* extra_output) {
  return OriginalWriter(inputs).Write(last, extra_output);
}

void WidenOriginal(ir::Node& fused) {
  FunctionProto function;
  Require(function.ParseFromString(fused.String(kOriginalAttribute)),
          {"the attribute original holds no function"});
  for (NodeProto& node : *function.mutable_node()) {
    if (node.op_type() != "Constant") continue;
    TensorProto& tensor = *node.mutable_attribute(0)->mutable_t();
    if (tensor.data_type() == kFloat16) tensor = AsFloat(tensor);
  }
  fused.SetAttribute({kOriginalAttribute, function.SerializeAsString()});
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
