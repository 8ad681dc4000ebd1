#include "onnxlight/cpu/fusion/quantized_convolution.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/quantized.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The parameters of a convolution, once they are known to fit each other.
struct QuantizedLayer {
  static std::optional<QuantizedLayer> Of(const ir::Node& node, const Quantized& x,
                                          const Quantized& w) {
    const TensorProto* weights = ConstantOf(w.codes);
    if (x.codes == nullptr || !x.has_one_scale() || weights == nullptr ||
        (weights->data_type() != kInt8 && weights->data_type() != kUint8)) {
      return std::nullopt;
    }
    const NodeProto proto = WithAttributes(node);
    Attributes attrs(proto);
    const ConvolutionSpec spec(attrs, false);
    attrs.CheckAllRead();
    QuantizedLayer layer{x, w, DimsOf(*weights)};
    if (!spec.Covers(layer.shape) || layer.shape[0] > kMostChannels) return std::nullopt;
    layer.runs_on_bytes = spec.groups == 1 || spec.IsDepthwise(layer.shape);
    layer.weight_scales = ForChannels(w.scale, kFloat, layer.shape[0]);
    layer.bias.resize(layer.shape[0]);
    layer.weight_zeros =
        w.zero != nullptr ? ForChannels(w.zero, weights->data_type(), layer.shape[0]) : layer.bias;
    if (layer.weight_scales.empty() || layer.weight_zeros.empty()) return std::nullopt;
    return layer;
  }

  static std::optional<QuantizedLayer> OfQLinearConv(const ir::Node& node) {
    if (node.inputs().size() > 9 || !Quantized(&node, 5).has_one_scale()) return std::nullopt;
    std::optional<QuantizedLayer> layer = Of(node, Quantized(&node), Quantized(&node, 3));
    if (!layer || node.input(8) == nullptr) return layer;
    if (!layer->ReadBias(node.input(8), kInt32)) return std::nullopt;
    std::ranges::transform(layer->bias, layer->Scales(), layer->bias.begin(), std::multiplies<>());
    return layer;
  }

  bool ReadBias(const ir::Value* value, int32_t type) {
    bias = ForChannels(value, type, shape[0]);
    return !bias.empty() && DimsOf(*value->constant()) == Shape{shape[0]};
  }

  // Of the sums.
  std::vector<float> Scales() const {
    const float input_scale = ForChannels(x.scale, kFloat, 1).at(0);
    std::vector<float> scales = weight_scales;
    for (float& scale : scales) scale *= input_scale;
    return scales;
  }

  Quantized x;
  Quantized w;
  Shape shape;
  bool runs_on_bytes = false;
  std::vector<float> weight_scales = {};
  std::vector<float> weight_zeros = {};
  std::vector<float> bias = {};
};

// The fused node takes the place of those from `node` to `last`.
void InsertInteger(ir::Node& node, ir::Node& last, const QuantizedLayer& layer,
                   bool is_channels_last, const Quantized& y, const Activation& activation) {
  std::vector<ir::Attribute> attributes = node.attributes();
  attributes.emplace_back("scale", layer.Scales());
  attributes.emplace_back("shift", layer.bias);
  attributes.emplace_back("activation", activation.AsAttribute());
  attributes.emplace_back(kChannelsLastAttribute, is_channels_last);
  ir::Node& fused = *node.graph().InsertNode(
      &last, {"IntegerConvolution", kFusedDomain},
      {layer.x.codes, layer.w.codes, layer.x.zero, layer.w.zero, y.scale, y.zero},
      std::move(attributes));
  fused.set_name(node.name());
  ReplaceByPlanar(last, fused, layer.shape.rank());
}

bool FuseQLinearConv(ir::Node& node) {
  std::optional<QuantizedLayer> layer = QuantizedLayer::OfQLinearConv(node);
  if (!layer || !layer->runs_on_bytes) return false;
  const Twin twin(layer->x.codes);
  const bool is_channels_last = twin.rank == layer->shape.rank();
  if (is_channels_last) layer->x.codes = twin.value;
  InsertInteger(node, node, *layer, is_channels_last, Quantized(&node, 5), {});
  return true;
}

bool FuseDequantizedConv(ir::Node& node) {
  if (node.input(0) == nullptr || node.input(1) == nullptr || node.inputs().size() > 3)
    return false;
  const Twin twin(node.input(0));
  const ir::Node* image = (twin ? twin.value : node.input(0))->producer("DequantizeLinear");
  const ir::Node* weights = node.input(1)->producer("DequantizeLinear");
  if (!HasOnlyAxis(image) || !HasOnlyAxis(weights)) return false;
  const Quantized w(weights);
  if (weights->Int("axis", 1) != 0 && ForChannels(w.scale, kFloat, 1).empty()) return false;
  std::optional<QuantizedLayer> layer = QuantizedLayer::Of(node, Quantized(image), w);
  if (!layer || !layer->runs_on_bytes || (twin && twin.rank != layer->shape.rank())) return false;
  FoldDequantization(node.input(2));
  if (node.input(2) != nullptr && !layer->ReadBias(node.input(2), kFloat)) return false;

  const std::optional<FoundActivation> found = ActivationAfter(node.output());
  ir::Node* last = found ? found->node : &node;
  Quantized y;
  if (ir::Node* next = SoleUser(last->output(), "QuantizeLinear");
      HasOnlyAxis(next) && Quantized(next).has_one_scale()) {
    y = Quantized(next);
    last = next;
  }
  InsertInteger(node, *last, *layer, static_cast<bool>(twin), y,
                found ? found->activation : Activation());
  return true;
}

}  // namespace

bool FuseQuantizedConvolution(ir::Node& node) {
  return node.Is("QLinearConv") ? FuseQLinearConv(node)
                                : node.Is("Conv") && FuseDequantizedConv(node);
}

void DequantizeGroupedConvolution(ir::Node& node) {
  const auto layer = node.Int("group", 1) != 1 ? QuantizedLayer::OfQLinearConv(node) : std::nullopt;
  if (!layer || layer->runs_on_bytes) return;
  std::vector<float> weights = tensors::ReadValues<float>(*layer->w.codes->constant());
  const size_t filter_size = weights.size() / layer->bias.size();
  for (size_t i = 0; i < weights.size(); ++i) {
    weights[i] =
        (weights[i] - layer->weight_zeros[i / filter_size]) * layer->weight_scales[i / filter_size];
  }
  ir::Graph& graph = node.graph();
  const std::vector<int64_t> dims(layer->shape.begin(), layer->shape.end());
  ir::Node& conv = *graph.InsertNode(
      &node, "Conv",
      {layer->x.DequantizedBefore(node),
       graph.AddInitializer(tensors::MakeTensor<float>("weights", dims, weights)),
       graph.AddInitializer(tensors::MakeTensor<float>("bias", {dims[0]}, layer->bias))},
      node.attributes());
  conv.set_name(node.name());
  graph.ReplaceNode(&node, "QuantizeLinear", {conv.output(), node.input(6), node.input(7)});
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
