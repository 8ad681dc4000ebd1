// Spells out QLinearMatMul, QGemm and DynamicQuantizeMatMul in nodes that FuseDense knows.
#include <algorithm>

#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The scale of each output, if b is a constant matrix with its outputs along `axis`.
std::vector<float> ScalesOfWeights(const ir::Node& node, int axis) {
  const Quantized b(&node, 3);
  const TensorProto& codes = *b.codes->constant();
  if (codes.dims_size() != 2 || codes.dims(axis) < 1 || codes.dims(axis) > kMostChannels ||
      ForChannels(b.zero, codes.data_type(), codes.dims(axis)).empty()) {
    return {};
  }
  // DequantizeLinear has had an axis since opset 13, and wants a zero point for each scale.
  const int64_t least_opset = ir::pattern::NumberIn(b.scale) ? 10 : 13;
  if (node.graph().opset() < least_opset ||
      DimsOf(*b.scale->constant()) != DimsOf(*b.zero->constant())) {
    return {};
  }
  return ForChannels(b.scale, TensorProto::FLOAT, codes.dims(axis));
}

Pattern QLinearMatMul() {
  const auto with_b = [](const Pattern& codes, const Pattern& scale, const Pattern& zero) {
    return Op("QLinearMatMul", Any(), OneScale(), OneZero(), codes, scale, zero, OneScale(),
              OneZero());
  };
  const auto scales_columns = [](const ir::Node& node) {
    return !ScalesOfWeights(node, 1).empty();
  };
  return with_b(Any(), OneScale(), OneZero()) |
         with_b(Bytes(), Constant(), Constant()).If(scales_columns);
}

void ExpandQLinearMatMul(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  ir::Node& product = *node.graph().InsertNode(
      &node, "MatMul",
      {Quantized(&node).DequantizedBefore(node), Quantized(&node, 3).DequantizedBefore(node)});
  product.set_name(node.name());
  rewriter.Absorb(product, node);
  node.graph().ReplaceNode(&node, "QuantizeLinear",
                           {product.output(), node.input(6), node.input(7)});
}

Pattern QGemm() {
  const auto with_y = [](const Pattern& scale, const Pattern& zero) {
    return Op({"QGemm", ops::kMicrosoftDomain}, Any(), OneScale().As("a scale"), OneZero(), Bytes(),
              Constant(), Constant(), Constant("bias").OrSkipped(), scale, zero)
        .Knowing({"alpha", "transA", "transB"});
  };
  return with_y(OneScale().As("y scale"), OneZero().As("y zero")) | with_y(Skipped(), Skipped());
}

void ExpandQGemm(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const int axis = node.Int("transB", 0) != 0 ? 0 : 1;
  const std::vector<float> scales = ScalesOfWeights(node, axis);
  const auto outputs = std::ssize(scales);
  if (scales.empty()) return;
  std::vector<float> bias = match.has("bias")
                                ? ForChannels(match["bias"], TensorProto::INT32, outputs)
                                : std::vector<float>(outputs);
  if (bias.empty()) return;
  const float factor = node.Float("alpha", 1) * static_cast<float>(match.number("a scale"));
  std::ranges::transform(bias, scales, bias.begin(),
                         [&](float sum, float scale) { return sum * factor * scale; });
  ir::Graph& graph = node.graph();
  ir::Node& gemm = *graph.InsertNode(
      &node, "Gemm",
      {Quantized(&node).DequantizedBefore(node), Quantized(&node, 3).DequantizedBefore(node, axis),
       graph.AddInitializer(tensors::MakeTensor<float>("bias", {outputs}, bias))},
      node.attributes());
  gemm.set_name(node.name());
  rewriter.Absorb(gemm, node);
  if (match.has("y scale")) {
    graph.ReplaceNode(&node, "QuantizeLinear", {gemm.output(), match["y scale"], match["y zero"]});
  } else {
    graph.ReplaceNode(&node, "Identity", {gemm.output()});
  }
}

Pattern DynamicQuantizeMatMul() {
  return Op({"DynamicQuantizeMatMul", ops::kMicrosoftDomain}, Any("a"), Any("b"), Any("b scale"),
            Any("b zero").OrSkipped(), Any("bias").OrSkipped())
      .If([](const ir::Node& node) { return node.graph().opset() >= 11; });
}

void ExpandDynamicQuantizeMatMul(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  ir::Graph& graph = node.graph();
  ir::Node& a = *graph.InsertNode(&node, "DynamicQuantizeLinear", {match["a"]}, {}, 3);
  a.set_name(node.name());
  rewriter.Replace(node, {"MatMulIntegerToFloat", ops::kMicrosoftDomain},
                   {a.output(0), match["b"], a.output(1), match["b scale"], a.output(2),
                    match["b zero"], match["bias"]});
}

}  // namespace

void ExpandQuantizedProducts(Rewriter& rewriter) {
  if (!rewriter.HasAny({"QLinearMatMul", "QGemm", "DynamicQuantizeMatMul"})) return;
  static const Pattern linear = QLinearMatMul();
  static const Pattern gemm = QGemm();
  static const Pattern dynamic = DynamicQuantizeMatMul();
  rewriter.Apply("an integer product", linear, ExpandQLinearMatMul);
  rewriter.Apply("an integer product", gemm, ExpandQGemm);
  rewriter.Apply("an integer product", dynamic, ExpandDynamicQuantizeMatMul);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
