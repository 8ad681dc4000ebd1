// Turns what onnxruntime's optimizer and quantizer write back into nodes that the fusions know.
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized_convolution.h"
#include "onnxlight/cpu/fusion/quantized_products.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

void ExpandFusedConv(ir::Node& node) {
  const TensorProto* weights = ConstantOf(node.input(1));
  const std::string op(node.String("activation"));
  const std::vector<float> parameters = node.Floats("activation_params");
  const bool is_known = op.empty() || op == "Relu" || op == "Sigmoid" || op == "Tanh" ||
                        (op == "LeakyRelu" && parameters.size() == 1) ||
                        ((op == "Clip" || op == "HardSigmoid") && parameters.size() == 2);
  if (weights == nullptr || weights->data_type() != kFloat || !is_known || node.inputs().size() > 4)
    return;
  ir::Graph& graph = node.graph();
  ir::Node& conv = *graph.InsertNode(&node, "Conv", {node.input(0), node.input(1), node.input(2)},
                                     node.attributes());
  conv.set_name(node.name());
  conv.RemoveAttribute("activation");
  conv.RemoveAttribute("activation_params");
  std::vector<ir::Value*> inputs{conv.output()};
  if (node.input(3) != nullptr)
    inputs = {graph.InsertNode(&node, "Add", {inputs[0], node.input(3)})->output()};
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
  graph.ReplaceNode(&node, op.empty() ? "Identity" : op.c_str(), inputs, std::move(attributes));
}

// Returns the standard node, or null.
ir::Node* ExpandQLinearConv(ir::Node& node) {
  const TensorProto* weights = ConstantOf(node.input(3));
  const int rank = weights != nullptr ? weights->dims_size() : 0;
  ir::Graph& graph = node.graph();
  if ((rank != 3 && rank != 4) || graph.opset() < 10 || node.Int("channels_last", 0) == 0)
    return nullptr;
  std::vector<ir::Value*> inputs = node.inputs();
  inputs[0] =
      graph.InsertNode(&node, "Transpose", {inputs[0]}, {{"perm", ToPlanar(rank)}})->output();
  ir::Node* conv = graph.InsertNode(&node, "QLinearConv", inputs, node.attributes());
  conv->set_name(node.name());
  conv->RemoveAttribute("channels_last");
  graph.ReplaceNode(&node, "Transpose", {conv->output()}, {{"perm", ToChannelsLast(rank)}});
  return conv;
}

}  // namespace

void ExpandOperators(ir::Graph& graph) {
  for (ir::Node* node : graph.nodes()) {
    if (node->outputs().size() != 1 || node->output() == nullptr) continue;
    if (node->Is("FusedConv", kMicrosoft)) {
      ExpandFusedConv(*node);
    } else if (node->op_type() == "QLinearConv") {
      if (node->Is("QLinearConv", kMicrosoft)) node = ExpandQLinearConv(*node);
      if (node != nullptr && node->Is("QLinearConv")) DequantizeGroupedConvolution(*node);
    } else {
      ExpandQuantizedProduct(*node);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
