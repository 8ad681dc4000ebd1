#include "onnxlight/cpu/fusion/quantized_products.h"

#include <algorithm>

#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The scale of each output, if b is a constant matrix of bytes with its outputs along `axis`.
std::vector<float> ScalesOfWeights(const ir::Node& node, const Quantized& b, int axis) {
  const TensorProto* codes = ConstantOf(b.codes);
  if (codes == nullptr || codes->dims_size() != 2 || codes->dims(axis) < 1 ||
      codes->dims(axis) > kMostChannels ||
      (codes->data_type() != kInt8 && codes->data_type() != kUint8) ||
      ForChannels(b.zero, codes->data_type(), codes->dims(axis)).empty()) {
    return {};
  }
  // DequantizeLinear has had an axis since opset 13, and wants a zero point for each scale.
  const TensorProto* scale = ConstantOf(b.scale);
  if (node.graph().opset() < 13 || scale == nullptr ||
      DimsOf(*scale) != DimsOf(*b.zero->constant()))
    return {};
  return ForChannels(b.scale, kFloat, codes->dims(axis));
}

std::vector<ir::Attribute> AxisOf(const Quantized& b, int axis) {
  if (b.has_one_scale()) return {};
  return {{"axis", axis}};
}

void ExpandQLinearMatMul(ir::Node& node) {
  const Quantized a(&node);
  const Quantized b(&node, 3);
  const Quantized y(&node, 5);
  if (node.inputs().size() != 8 || !node.attributes().empty() || a.codes == nullptr ||
      b.codes == nullptr || !a.has_one_scale() || !y.has_one_scale() ||
      (!b.has_one_scale() && ScalesOfWeights(node, b, 1).empty())) {
    return;
  }
  ir::Node& product = *node.graph().InsertNode(
      &node, "MatMul", {a.DequantizedBefore(node), b.DequantizedBefore(node, AxisOf(b, 1))});
  product.set_name(node.name());
  node.graph().ReplaceNode(&node, "QuantizeLinear", {product.output(), y.scale, y.zero});
}

void ExpandQGemm(ir::Node& node) {
  const Quantized a(&node);
  const Quantized b(&node, 3);
  const Quantized y(&node, 6);
  const int axis = node.Int("transB", 0) != 0 ? 0 : 1;
  std::vector<float> scales = ScalesOfWeights(node, b, axis);
  const auto outputs = std::ssize(scales);
  if (node.inputs().size() > 9 || a.codes == nullptr || !a.has_one_scale() || scales.empty() ||
      (y.scale != nullptr && !y.has_one_scale()) || node.attribute("beta") != nullptr) {
    return;
  }
  std::vector<float> bias = node.input(6) != nullptr ? ForChannels(node.input(6), kInt32, outputs)
                                                     : std::vector<float>(outputs);
  if (bias.empty()) return;
  const float factor = node.Float("alpha", 1) * ForChannels(a.scale, kFloat, 1).at(0);
  std::ranges::transform(bias, scales, bias.begin(),
                         [&](float sum, float scale) { return sum * factor * scale; });
  ir::Graph& graph = node.graph();
  ir::Node& gemm =
      *graph.InsertNode(&node, "Gemm",
                        {a.DequantizedBefore(node), b.DequantizedBefore(node, AxisOf(b, axis)),
                         graph.AddInitializer(tensors::MakeTensor<float>("bias", {outputs}, bias))},
                        node.attributes());
  gemm.set_name(node.name());
  if (y.scale != nullptr) {
    graph.ReplaceNode(&node, "QuantizeLinear", {gemm.output(), y.scale, y.zero});
  } else {
    graph.ReplaceNode(&node, "Identity", {gemm.output()});
  }
}

void ExpandDynamicQuantizeMatMul(ir::Node& node) {
  ir::Graph& graph = node.graph();
  if (graph.opset() < 11 || node.input(0) == nullptr || node.inputs().size() > 5) return;
  ir::Node& a = *graph.InsertNode(&node, "DynamicQuantizeLinear", {node.input(0)}, {}, 3);
  a.set_name(node.name());
  graph.ReplaceNode(&node, {"MatMulIntegerToFloat", kMicrosoft},
                    {a.output(0), node.input(1), a.output(1), node.input(2), a.output(2),
                     node.input(3), node.input(4)},
                    node.attributes());
}

}  // namespace

void ExpandQuantizedProduct(ir::Node& node) {
  if (node.Is("QLinearMatMul")) return ExpandQLinearMatMul(node);
  if (node.Is("QGemm", kMicrosoft)) return ExpandQGemm(node);
  if (node.Is("DynamicQuantizeMatMul", kMicrosoft)) ExpandDynamicQuantizeMatMul(node);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
