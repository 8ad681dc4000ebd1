// QLinearConv; a Conv of dequantized bytes, with the activation and the QuantizeLinear after it;
// and a ConvInteger of dynamically quantized ones. They need constant weights.
#include <algorithm>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/activations.h"
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/convolution.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/passes/batch_normalization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The parameters of a convolution, once they are known to fit each other.
struct QuantizedLayer {
  static std::optional<QuantizedLayer> Of(const Match& match) {
    const TensorProto& weights = *match["w"]->constant();
    const std::optional<ConvolutionSpec> spec = CoveredSpec(*match.node("convolution"), weights);
    if (!spec) return std::nullopt;
    QuantizedLayer layer{DimsOf(weights)};
    const int64_t channels = layer.shape[0];
    layer.runs_on_bytes = layer.shape.rank() <= 4;
    layer.weight_scales = ForChannels(match["w scale"], kFloat, channels);
    layer.weight_zeros = match.has("w zero")
                             ? ForChannels(match["w zero"], weights.data_type(), channels)
                             : std::vector<float>(channels);
    if (layer.weight_scales.empty() || layer.weight_zeros.empty()) return std::nullopt;
    const auto input_scale = match.has("x scale") ? static_cast<float>(match.number("x scale")) : 1;
    for (const float scale : layer.weight_scales) layer.scales.push_back(scale * input_scale);
    return layer.ReadBias(match) ? std::optional(std::move(layer)) : std::nullopt;
  }

  bool ReadBias(const Match& match) {
    bias.resize(shape[0]);
    if (!match.has("bias")) return true;
    if (match.has("dynamic scale")) return ReadAddedBias(*match["bias"]->constant());
    const bool is_sum = match.node("convolution")->Is("QLinearConv");
    bias = ForChannels(match["bias"], is_sum ? kInt32 : kFloat, shape[0]);
    if (bias.empty() || DimsOf(*match["bias"]->constant()) != Shape{shape[0]}) return false;
    if (is_sum) std::ranges::transform(bias, scales, bias.begin(), std::multiplies<>());
    return true;
  }

  bool ReadAddedBias(const TensorProto& term) {
    Shape dims = Shape::Filled(shape.rank() - 1, 1);
    dims[0] = shape[0];
    if (term.dims_size() == shape.rank()) dims.insert(0, 1);
    if (term.data_type() != kFloat || DimsOf(term) != dims) return false;
    bias = tensors::ReadValues<float>(term);
    return true;
  }

  Shape shape;
  bool runs_on_bytes = false;
  std::vector<float> weight_scales = {};
  std::vector<float> weight_zeros = {};
  std::vector<float> scales = {};  // Of the sums.
  std::vector<float> bias = {};
};

void ReplaceByInteger(Rewriter& rewriter, const Match& match, const QuantizedLayer& layer) {
  const ir::Node& convolution = *match.node("convolution");
  std::vector<ir::Attribute> attributes = WindowOf(convolution);
  attributes.emplace_back("scale", layer.scales);
  attributes.emplace_back("shift", layer.bias);
  attributes.emplace_back("activation", ActivationIn(match).AsAttribute());
  attributes.emplace_back(kChannelsLastAttribute, match.has("planar"));
  const std::optional<ByteScheme> scheme = SchemeOf(match["y scale"], match["y zero"]);
  if (scheme) attributes.emplace_back(kResultSchemeAttribute, scheme->AsAttribute());
  ir::Node& last = match.root();
  ir::Node& fused = *last.graph().InsertNode(
      &last, {"IntegerConvolution", kFusedDomain},
      {match["x"], match["w"], match["x zero"], match["w zero"], match["dynamic scale"]},
      std::move(attributes));
  fused.set_name(convolution.name());
  rewriter.Absorb(fused, match);
  ReplaceByPlanar(last, fused, layer.shape.rank());
}

// In 3-D it is fastest as a Conv between DequantizeLinear and QuantizeLinear.
void ReplaceByFloat(Rewriter& rewriter, const Match& match, const QuantizedLayer& layer) {
  std::vector<float> weights = tensors::ReadValues<float>(*match["w"]->constant());
  const size_t filter_size = weights.size() / layer.bias.size();
  for (size_t i = 0; i < weights.size(); ++i) {
    const size_t channel = i / filter_size;
    weights[i] = (weights[i] - layer.weight_zeros[channel]) * layer.weight_scales[channel];
  }
  ir::Node& node = match.root();
  ir::Graph& graph = node.graph();
  const std::vector<int64_t> dims(layer.shape.begin(), layer.shape.end());
  ir::Node& conv = *graph.InsertNode(
      &node, "Conv",
      {Quantized(&node).DequantizedBefore(node),
       graph.AddInitializer(tensors::MakeTensor<float>("weights", dims, weights)),
       graph.AddInitializer(tensors::MakeTensor<float>("bias", {dims[0]}, layer.bias))},
      WindowOf(node));
  conv.set_name(node.name());
  rewriter.Absorb(conv, node);
  graph.ReplaceNode(&node, "QuantizeLinear", {conv.output(), match["y scale"], match["y zero"]});
}

Pattern QLinearConv() {
  return Windowed(Op("QLinearConv", Any("x"), OneScale().As("x scale"), OneZero().As("x zero"),
                     Bytes().As("w"), Constant("w scale"), Constant("w zero").OrSkipped(),
                     OneScale().As("y scale"), OneZero().As("y zero"),
                     Constant("bias").OrSkipped()))
      .As("convolution");
}

void FuseQLinearConv(Rewriter& rewriter, const Match& match) {
  const std::optional<QuantizedLayer> layer = QuantizedLayer::Of(match);
  if (!layer) return;
  const bool runs_on_bytes = layer->runs_on_bytes && SchemeOf(match["y scale"], match["y zero"]);
  (runs_on_bytes ? ReplaceByInteger : ReplaceByFloat)(rewriter, match, *layer);
}

Pattern ConvOfDequantized() {
  const auto scales_outputs = [](const ir::Node& weights) {
    return weights.Int("axis", 1) == 0 || ir::pattern::NumberIn(weights.input(1));
  };
  const Pattern x = Dequantized(Any("x"), OneScale().As("x scale"), OneZero().As("x zero"));
  const Pattern w =
      Dequantized(Bytes().As("w"), Constant("w scale"), Constant("w zero").OrSkipped());
  const Pattern image = PlanarOf(x).As("planar").Shared() | x;
  const Pattern sums =
      Windowed(Op("Conv", image, w.If(scales_outputs), Any("bias").OrSkipped())).As("convolution");
  const Pattern real = Activated(sums) | sums;
  return Quantization(real) | real;
}

void FuseConvOfDequantized(Rewriter& rewriter, const Match& match) {
  FoldDequantization(match["bias"]);
  const std::optional<QuantizedLayer> layer = QuantizedLayer::Of(match);
  if (!layer || !layer->runs_on_bytes) return;
  if (match.has("planar") && Twin(match["planar"]).rank != layer->shape.rank()) return;
  // The model adds floats, which do not wrap around.
  if (!SumsFitInt32(*match["w"], match["w zero"], Outputs::kRows)) return;
  ReplaceByInteger(rewriter, match, *layer);
}

// As onnxruntime's dynamic quantization writes it.
Pattern ConvOfDynamicallyQuantized() {
  const Pattern sums = Windowed(Op("ConvInteger", Any("x"), Bytes().As("w"), Any("x zero"),
                                   Constant("w zero").OrSkipped()))
                           .As("convolution");
  const Pattern scale = Op("DynamicQuantizeLinear", Any()).Output(1).As("dynamic scale");
  const Pattern real =
      Op("Mul", CastToFloat(sums), Op("Mul", scale, OneScale().As("w scale")).Shared());
  const Pattern biased = Op("Add", real, Constant("bias")).If([](const Match& match) {
    return QuantizedLayer::Of(match).has_value();
  });
  return Activated(biased | real) | biased | real;
}

void FuseConvOfDynamicallyQuantized(Rewriter& rewriter, const Match& match) {
  const std::optional<QuantizedLayer> layer = QuantizedLayer::Of(match);
  if (layer && layer->runs_on_bytes) ReplaceByInteger(rewriter, match, *layer);
}

// One that stands alone between quantizations, as before the convolutions of a DenseNet, is a
// depthwise filter of one tap.
Pattern NormalizationOfDequantized() {
  const Pattern real =
      passes::Normalized(Dequantized(Any("x"), OneScale().As("x scale"), OneZero().As("x zero")));
  return Quantization(Activated(real) | real);
}

void FuseNormalizationOfDequantized(Rewriter& rewriter, const Match& match) {
  const int rank = rewriter.TypeOf(match["normalization"]).rank();
  const std::optional<passes::Affine> affine = passes::AffineOf(match);
  const std::optional<ByteScheme> scheme = SchemeOf(match["y scale"], match["y zero"]);
  if ((rank != 3 && rank != 4) || !affine || affine->scale.empty() || !scheme) return;
  std::vector<double> scales = affine->scale;
  for (double& scale : scales) scale *= match.number("x scale");
  std::vector<int64_t> dims(rank, 1);
  dims[0] = std::ssize(scales);
  ir::Node& last = match.root();
  ir::Value* ones = last.graph().AddInitializer(
      tensors::MakeTensor<int8_t>("ones", dims, std::vector<int8_t>(scales.size(), 1)));
  ir::Node& fused = *last.graph().InsertNode(&last, {"IntegerConvolution", kFusedDomain},
                                             {match["x"], ones, match["x zero"]},
                                             {{"group", dims[0]},
                                              {"scale", scales},
                                              {"shift", affine->shift},
                                              {"activation", ActivationIn(match).AsAttribute()},
                                              {kResultSchemeAttribute, scheme->AsAttribute()}});
  fused.set_name(match.node("normalization")->name());
  rewriter.Absorb(fused, match);
  ReplaceByPlanar(last, fused, rank);
}

// A quantizer may also have made bytes of its parameters.
void FoldParameters(Rewriter& /*rewriter*/, const Match& match) {
  for (const char* name : {"scale", "shift"}) FoldDequantization(match[name]);
}

}  // namespace

void FuseQuantizedConvolutions(Rewriter& rewriter) {
  if (rewriter.HasAny({"QLinearConv"})) {
    static const Pattern convolution = QLinearConv();
    rewriter.Apply("an integer convolution", convolution, FuseQLinearConv);
  }
  if (rewriter.HasAny({"DequantizeLinear"}) && rewriter.HasAny({"Conv"})) {
    static const Pattern convolution = ConvOfDequantized();
    rewriter.Apply("an integer convolution", convolution, FuseConvOfDequantized);
  }
  if (rewriter.HasAny({"DequantizeLinear"}) && rewriter.HasAny({"BatchNormalization"})) {
    static const Pattern any = Op("BatchNormalization", Any(), Any("scale"), Any("shift"))
                                   .WithMoreInputs()
                                   .Knowing({"epsilon", "momentum", "training_mode"});
    static const Pattern normalization = NormalizationOfDequantized();
    rewriter.Apply("an integer convolution", any, FoldParameters);
    rewriter.Apply("an integer convolution", normalization, FuseNormalizationOfDequantized);
  }
  if (rewriter.HasAny({"ConvInteger"})) {
    static const Pattern convolution = ConvOfDynamicallyQuantized();
    rewriter.Apply("an integer convolution", convolution, FuseConvOfDynamicallyQuantized);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
