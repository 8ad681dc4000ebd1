#include "onnxlight/cpu/fusion/fuse.h"

#include <algorithm>
#include <string>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/support/weights.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Writes the nodes between some inputs and a node as a function. A value is named by its number.
class OriginalWriter {
 public:
  explicit OriginalWriter(const std::vector<ir::Value*>& inputs)
      : values_(inputs.begin(), inputs.end()) {
    for (size_t i = 0; i < inputs.size(); ++i) function_.add_input(std::to_string(i));
  }

  std::string Write(const ir::Node& last) {
    AddNode(last);
    for (const ir::Value* output : last.outputs()) function_.add_output(NameOf(output));
    Import("", last.graph().opset());
    return function_.SerializeAsString();
  }

 private:
  std::string NameOf(const ir::Value* value) {
    if (value == nullptr) return {};
    if (std::ranges::find(values_, value) == values_.end()) {
      if (const TensorProto* constant = value->constant()) {
        NodeProto& node = *function_.add_node();
        node.set_op_type("Constant");
        AttributeProto& attribute = *node.add_attribute();
        attribute.set_name("value");
        attribute.set_type(AttributeProto::TENSOR);
        *attribute.mutable_t() = *constant;
        InlineBytes(*attribute.mutable_t());
        node.add_output(Define(value));
      } else {
        Require(value->producer() != nullptr, {"a fusion has left out one of its inputs"});
        AddNode(*value->producer());
      }
    }
    return std::to_string(std::ranges::find(values_, value) - values_.begin());
  }

  // The bytes of an external tensor would not be serialized.
  static void InlineBytes(TensorProto& tensor) {
    tensor.clear_data_location();
    tensor.clear_external_data();
  }

  std::string Define(const ir::Value* value) {
    if (value == nullptr) return {};
    values_.push_back(value);
    return std::to_string(values_.size() - 1);
  }

  void AddNode(const ir::Node& node) {
    NodeProto proto = node.details();
    for (const ir::Value* input : node.inputs()) proto.add_input(NameOf(input));
    for (const ir::Value* output : node.outputs()) proto.add_output(Define(output));
    for (const ir::Attribute& attribute : node.attributes()) {
      *proto.add_attribute() = attribute.proto();
    }
    Import(node.domain(), node.opset());
    *function_.add_node() = std::move(proto);
  }

  void Import(const std::string& domain, int64_t version) {
    const auto& imports = function_.opset_import();
    if (std::ranges::find(imports, domain, &OperatorSetIdProto::domain) != imports.end()) return;
    OperatorSetIdProto& import = *function_.add_opset_import();
    import.set_domain(domain);
    import.set_version(version);
  }

  std::vector<const ir::Value*> values_;
  FunctionProto function_;
};

std::optional<Activation> BoundsOf(const ir::Node& clip) {
  if (clip.opset() < 11) {
    constexpr float kLargest = std::numeric_limits<float>::max();
    return Activation{Activation::kClamp, clip.Float("min", -kLargest),
                      clip.Float("max", kLargest)};
  }
  const std::optional<float> low =
      clip.input(1) != nullptr ? ScalarOf(clip.input(1)) : -Activation::kInfinity;
  const std::optional<float> high =
      clip.input(2) != nullptr ? ScalarOf(clip.input(2)) : Activation::kInfinity;
  if (!low || !high || !(*low <= *high)) return std::nullopt;
  return Activation{Activation::kClamp, *low, *high};
}

std::optional<Activation> ActivationOf(const ir::Node& node) {
  if (node.Is("Clip")) return BoundsOf(node);
  const bool is_fused = node.Is("Activation", kFusedDomain);
  if (node.inputs().size() != 1 || !(is_fused || ir::NormalDomain(node.domain()).empty())) {
    return std::nullopt;
  }
  NodeProto proto;
  for (const ir::Attribute& attribute : node.attributes()) {
    if (attribute.name() != kOriginalAttribute) *proto.add_attribute() = attribute.proto();
  }
  Attributes attrs(proto);
  const std::optional<Activation> activation =
      is_fused ? Activation::Read(attrs) : Activation::Of(node.op_type(), attrs);
  if (activation && node.opset() >= 6) attrs.CheckAllRead();
  return activation;
}

}  // namespace

ir::Node* Fuse(ir::Node& last, std::string_view op_type, std::vector<ir::Value*> inputs,
               std::vector<ir::Attribute> attributes) {
  while (!inputs.empty() && inputs.back() == nullptr) inputs.pop_back();
  attributes.emplace_back(kOriginalAttribute, OriginalWriter(inputs).Write(last));
  return last.graph().ReplaceNode(&last, {op_type, kFusedDomain}, inputs, std::move(attributes));
}

const TensorProto* ConstantOf(const ir::Value* value) {
  return value != nullptr ? value->constant() : nullptr;
}

Shape DimsOf(const TensorProto& tensor) {
  return std::vector<int64_t>(tensor.dims().begin(), tensor.dims().end());
}

NodeProto WithAttributes(const ir::Node& node) {
  NodeProto proto = node.details();
  for (const ir::Attribute& attribute : node.attributes())
    *proto.add_attribute() = attribute.proto();
  return proto;
}

void FoldDequantization(ir::Value* value) {
  ir::Node* node = value != nullptr ? value->producer("DequantizeLinear") : nullptr;
  if (node == nullptr || node->outputs().size() != 1) return;
  NodeProto proto = WithAttributes(*node);
  RuntimeContext rt;
  rt.SetOpset("", static_cast<int>(node->opset()));
  const std::vector<ir::Value*> inputs = node->inputs();
  for (const ir::Value* input : inputs) {
    if (input != nullptr && input->constant() == nullptr) return;
    proto.add_input(input != nullptr ? input->name() : "");
    if (input != nullptr) rt.Set(input->name(), FromProto(*input->constant()));
  }
  proto.add_output(value->name());
  RunNode(proto, rt);
  ir::Graph& graph = node->graph();
  graph.MakeInitializer(value, ToProto(rt.Get(value->name()).tensor()));
  graph.Remove(node);
  for (ir::Value* input : inputs) graph.RemoveIfUnused(input);
}

bool IsMisaligned(const ir::Value* value) {
  constexpr size_t kLeastBytes = size_t{64} << 10;
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->raw_data().size() < kLeastBytes ||
      !IsFloatOrHalf(static_cast<DataType>(tensor->data_type()))) {
    return false;
  }
  const size_t alignment = tensor->data_type() == kFloat ? sizeof(float) : sizeof(Float16);
  return reinterpret_cast<uintptr_t>(tensor->raw_data().data()) % alignment != 0;
}

void ReadAsBytes(ir::Node& fused, size_t input) {
  ir::Value* typed = fused.input(input);
  if (!IsMisaligned(typed)) return;
  const TensorProto& tensor = *typed->constant();
  fused.SetAttribute({StoredWeights::kTypeAttribute, tensor.data_type()});
  fused.SetAttribute({StoredWeights::kShapeAttribute,
                      std::vector<int64_t>(tensor.dims().begin(), tensor.dims().end())});
  utils::ByteSpan raw = tensors::RawBytes(tensor);
  TensorProto bytes;
  bytes.set_name(typed->name());
  bytes.set_data_type(kUint8);
  bytes.add_dims(static_cast<int64_t>(raw.size()));
  tensors::TensorView(bytes).set_raw_data(std::move(raw));
  fused.SetInput(input, fused.graph().AddInitializer(std::move(bytes)));
  fused.graph().RemoveIfUnused(typed);
}

ir::Node* SoleUser(const ir::Value* value, std::string_view op_type) {
  ir::Node* user = value != nullptr ? value->sole_user(op_type) : nullptr;
  const bool has_one_output =
      user != nullptr && user->outputs().size() == 1 && user->output() != nullptr;
  return has_one_output ? user : nullptr;
}

bool HasOnlyAxis(const ir::Node* node) {
  return node != nullptr && node->inputs().size() <= 3 && node->outputs().size() == 1 &&
         node->attributes().size() == (node->attribute("axis") != nullptr ? 1 : 0);
}

ir::Value* OtherInput(const ir::Node* node, const ir::Value* value) {
  if (node == nullptr || value == nullptr || node->inputs().size() != 2) return nullptr;
  if (node->input(0) == value) return node->input(1);
  return node->input(1) == value ? node->input(0) : nullptr;
}

std::optional<float> ScalarOf(const ir::Value* value, int most_rank) {
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->dims_size() > most_rank ||
      (tensor->data_type() != kFloat && tensor->data_type() != kFloat16) ||
      std::ranges::count(tensor->dims(), 1) != tensor->dims_size()) {
    return std::nullopt;
  }
  return tensors::ReadValues<float>(*tensor)[0];
}

std::vector<int64_t> IntsOf(const ir::Value* value) {
  constexpr int64_t kMost = 16;
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->data_type() != kInt64 || tensor->dims_size() > 1 ||
      (tensor->dims_size() == 1 && tensor->dims(0) > kMost)) {
    return {};
  }
  return tensors::ReadValues<int64_t>(*tensor);
}

ir::Value* BeforeFloatCast(const ir::Value* value) {
  const ir::Node* cast = value != nullptr ? value->producer("Cast") : nullptr;
  return cast != nullptr && cast->Int("to", 0) == kFloat ? cast->input(0) : nullptr;
}

std::optional<FoundActivation> ActivationAfter(const ir::Value* value) {
  ir::Node* user = value != nullptr ? value->sole_user() : nullptr;
  if (user == nullptr || user->input(0) != value || user->outputs().size() != 1 ||
      user->output() == nullptr) {
    return std::nullopt;
  }
  const std::optional<Activation> activation = ActivationOf(*user);
  if (!activation) return std::nullopt;
  return FoundActivation{*activation, user};
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
