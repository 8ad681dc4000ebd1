#include "onnxlight/cpu/fusion/constants.h"

#include <algorithm>

#include "onnxlight/core/exchange.h"
#include "onnxlight/core/session.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/weights.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HoldsFloats(const ir::Value& value) {
  return IsFloatOrHalf(static_cast<DataType>(value.data_type()));
}

bool HoldsHalves(const ir::Value& value) { return value.data_type() == kFloat16; }

void ReplaceByConstant(ir::Node& node, TensorProto result) {
  ir::Graph& graph = node.graph();
  const std::vector<ir::Value*> inputs = node.inputs();
  graph.MakeInitializer(node.output(), std::move(result));
  graph.Remove(&node);
  for (ir::Value* input : inputs) graph.RemoveIfUnused(input);
}

TensorProto AsBytes(const TensorProto& tensor) {
  utils::ByteSpan raw = tensors::RawBytes(tensor);
  TensorProto bytes;
  bytes.set_data_type(kUint8);
  bytes.add_dims(static_cast<int64_t>(raw.size()));
  tensors::TensorView(bytes).set_raw_data(std::move(raw));
  return bytes;
}

}  // namespace

const TensorProto* ConstantOf(const ir::Value* value) {
  return value != nullptr ? value->constant() : nullptr;
}

Shape DimsOf(const TensorProto& tensor) {
  return std::vector<int64_t>(tensor.dims().begin(), tensor.dims().end());
}

TensorProto AsFloat(const TensorProto& tensor) {
  RuntimeContext rt;
  return ToProto(OtherPrecision(rt, FromProto(tensor)));
}

std::vector<float> ForChannels(const ir::Value* value, int32_t type, int64_t count) {
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->data_type() != type || tensor->dims_size() > 1) return {};
  std::vector<float> values = tensors::ReadValues<float>(*tensor);
  if (values.size() == 1) values.resize(count, float{values[0]});
  return std::ssize(values) == count ? values : std::vector<float>();
}

NodeProto WithAttributes(const ir::Node& node) {
  NodeProto proto;
  proto.set_op_type(node.op_type());
  for (const ir::Attribute& attribute : node.attributes()) {
    *proto.add_attribute() = attribute.proto();
  }
  return proto;
}

TensorProto ResultOf(const ir::Node& node) {
  NodeProto proto = WithAttributes(node);
  RuntimeContext rt;
  rt.SetOpset("", static_cast<int>(node.opset()));
  for (const ir::Value* input : node.inputs()) {
    // By number, as a value of a subgraph may have the name of an outer one.
    const std::string name = input != nullptr ? std::to_string(proto.input_size()) : "";
    proto.add_input(name);
    if (input != nullptr) rt.Set(name, FromProto(*input->constant()));
  }
  proto.add_output("result");
  RunNode(proto, rt);
  return ToProto(rt.Get("result").tensor());
}

NodePattern CastToFloat(const Pattern& x) {
  // The other two only concern floats of 8 bits.
  return Op("Cast", x).With({"to", int{kFloat}}).Knowing({"saturate", "round_mode"});
}

Pattern Weights() {
  const Pattern weights = Constant("weights");
  return weights.If(HoldsFloats) | CastToFloat(weights.If(HoldsHalves)).As("widened").Shared();
}

bool SwapsTwoAxes(const ir::Node& node) {
  return node.Is("Transpose") && node.Ints("perm", {1, 0}) == std::vector<int64_t>{1, 0};
}

bool IsTransposedWeight(const ir::Node& node) {
  if (!node.Is("Transpose") || node.output() == nullptr || node.output()->is_exposed())
    return false;
  const TensorProto* matrix = ConstantOf(node.input(0));
  if (matrix == nullptr || matrix->dims_size() != 2 || !HoldsFloats(*node.input(0)) ||
      !SwapsTwoAxes(node)) {
    return false;
  }
  return std::ranges::all_of(node.output()->uses(), [](const ir::Use& use) {
    return use.node->Is("MatMul") && use.index == 1;
  });
}

void FoldDequantization(ir::Value* value) {
  static const Pattern dequantized =
      CastToFloat(Op("DequantizeLinear", Constant(), Constant(), Constant().OrSkipped())
                      .Knowing({"axis", "block_size", "output_dtype"})
                      .As("dequantized"))
          .Optional()
          .Shared();
  if (const std::optional<Match> match = Find(dequantized, value)) {
    ir::Node& node = *match->node("dequantized");
    ReplaceByConstant(node, ResultOf(node));
  }
}

void FoldWidening(ir::Value* value) {
  static const Pattern widened = CastToFloat(Constant("halves").If(HoldsHalves));
  if (const std::optional<Match> match = Find(widened, value)) {
    ReplaceByConstant(match->root(), AsFloat(*(*match)["halves"]->constant()));
  }
}

bool IsMisaligned(const ir::Value& value) {
  constexpr size_t kLeastBytes = size_t{64} << 10;
  const TensorProto* tensor = value.constant();
  if (tensor == nullptr || tensor->raw_data().size() < kLeastBytes || !HoldsFloats(value)) {
    return false;
  }
  const size_t alignment = tensor->data_type() == kFloat ? sizeof(float) : sizeof(Float16);
  return reinterpret_cast<uintptr_t>(tensor->raw_data().data()) % alignment != 0;
}

void ReadAsBytes(Rewriter& rewriter, ir::Node& fused, size_t input) {
  ir::Value& typed = *fused.input(input);
  if (!IsMisaligned(typed)) return;
  const TensorProto& tensor = *typed.constant();
  fused.SetAttribute({StoredWeights::kTypeAttribute, tensor.data_type()});
  fused.SetAttribute({StoredWeights::kShapeAttribute,
                      std::vector<int64_t>(tensor.dims().begin(), tensor.dims().end())});
  fused.SetInput(input, rewriter.Derived(typed, "bytes", &AsBytes));
  fused.graph().RemoveIfUnused(&typed);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
