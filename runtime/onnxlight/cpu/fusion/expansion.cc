// Turns the convolutions that onnxruntime's optimizer writes back into nodes that the fusions know.
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/convolution.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/moves.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

bool HasKnownActivation(const ir::Node& node) {
  const std::string_view op = node.String("activation");
  const size_t parameters = node.Floats("activation_params").size();
  if (op == "LeakyRelu") return parameters == 1;
  if (op == "Clip" || op == "HardSigmoid") return parameters == 2;
  return op.empty() || op == "Relu" || op == "Sigmoid" || op == "Tanh" || op == "HardSwish";
}

Pattern FusedConv() {
  const auto is_float = [](const ir::Value& value) {
    return value.data_type() == TensorProto::FLOAT;
  };
  return Windowed(Op({"FusedConv", ops::kMicrosoftDomain}, Any("x"),
                     Constant("weights").If(is_float), Any("bias").OrSkipped(),
                     Any("residual").OrSkipped()))
      .Knowing({"activation", "activation_params"})
      .If(HasKnownActivation);
}

void ExpandFusedConv(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  ir::Graph& graph = node.graph();
  ir::Node& conv = *graph.InsertNode(&node, "Conv", {match["x"], match["weights"], match["bias"]},
                                     WindowOf(node));
  conv.set_name(node.name());
  rewriter.Absorb(conv, node);
  std::vector<ir::Value*> inputs{conv.output()};
  if (match.has("residual")) {
    inputs = {graph.InsertNode(&node, "Add", {conv.output(), match["residual"]})->output()};
  }
  const std::string op(node.String("activation"));
  if (op.empty()) return ReplaceByValue(node, inputs[0]);
  const std::vector<float> parameters = node.Floats("activation_params");
  std::vector<ir::Attribute> attributes;
  if (op == "LeakyRelu") attributes = {{"alpha", parameters[0]}};
  if (op == "HardSigmoid") attributes = {{"alpha", parameters[0]}, {"beta", parameters[1]}};
  if (op == "Clip" && graph.opset() < 11) {
    attributes = {{"min", parameters[0]}, {"max", parameters[1]}};
  } else if (op == "Clip") {
    for (const float bound : parameters) {
      inputs.push_back(graph.AddInitializer(tensors::MakeTensor<float>("bound", {}, {bound})));
    }
  }
  graph.ReplaceNode(&node, op, inputs, std::move(attributes));
}

Pattern ChannelsLastQLinearConv() {
  const auto has_standard_form = [](const ir::Node& node) {
    const int rank = node.input(3)->constant()->dims_size();
    return (rank == 3 || rank == 4) && node.graph().opset() >= 10;
  };
  return Windowed(Op({"QLinearConv", ops::kMicrosoftDomain}, Any(), Any(), Any(), Constant()))
      .WithMoreInputs()
      .With({"channels_last", 1})
      .If(has_standard_form);
}

void ExpandQLinearConv(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  ir::Graph& graph = node.graph();
  const int rank = node.input(3)->constant()->dims_size();
  std::vector<ir::Value*> inputs = node.inputs();
  inputs[0] =
      graph.InsertNode(&node, "Transpose", {inputs[0]}, {{"perm", ToPlanar(rank)}})->output();
  ir::Node& conv = *graph.InsertNode(&node, "QLinearConv", inputs, WindowOf(node));
  conv.set_name(node.name());
  rewriter.Absorb(conv, node);
  graph.ReplaceNode(&node, "Transpose", {conv.output()}, {{"perm", ToChannelsLast(rank)}});
}

}  // namespace

void ExpandConvolutions(Rewriter& rewriter) {
  if (!rewriter.HasAny({"FusedConv", "QLinearConv"})) return;
  static const Pattern fused = FusedConv();
  static const Pattern channels_last = ChannelsLastQLinearConv();
  rewriter.Apply("a convolution", fused, ExpandFusedConv);
  rewriter.Apply("a convolution", channels_last, ExpandQLinearConv);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
