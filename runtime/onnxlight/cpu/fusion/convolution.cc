// One pass in the order of the nodes. A convolution becomes a fused node, which then takes in what
// follows it, one node at a time.
#include "onnxlight/cpu/fusion/convolution.h"

#include <algorithm>
#include <cmath>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/activations.h"
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/support/weights.h"
#include "onnxlight/cpu/vector/quantization.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/passes/batch_normalization.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using passes::Affine;

constexpr char kConvolution[] = "Convolution";

NodePattern AnyConvolution(const char* op_type, const Pattern& weights, const Pattern& bias) {
  return Windowed(Op(op_type, Any("x"), weights, bias.OrSkipped()));
}

Pattern ConvolutionWith(const Pattern& weights, const Pattern& bias) {
  return AnyConvolution("Conv", weights, bias) |
         AnyConvolution("ConvTranspose", weights, bias).Knowing({"output_padding", "output_shape"});
}

void FoldWeights(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  FoldDequantization(node.input(1));
  FoldDequantization(node.input(2));
  FoldWidening(node.input(2));
  rewriter.Leave(node, "a convolution", "its weights or bias are no float constants that fit");
}

// Lets a fused convolution of that rank read the twin of its image, if there is one.
void ReadTwin(ir::Node& fused, int rank) {
  ir::Value* planar = fused.input(0);
  const Twin twin(planar);
  if (twin.rank != rank || fused.Int(kChannelsLastAttribute, 0) != 0) return;
  fused.SetInput(0, twin.value);
  fused.SetAttribute({kChannelsLastAttribute, true});
  fused.graph().RemoveIfUnused(planar);
}

// Vocoders put it first. A kernel of several taps copies its input anyway, to pad it.
void TakeLeadingSlope(Rewriter& rewriter, ir::Node& fused) {
  static const Pattern leaky = Op("LeakyRelu", Any("x")).Knowing({"alpha"});
  ir::Value* activated = fused.input(0);
  const std::optional<Match> match = Find(leaky, activated);
  if (!match) return;
  rewriter.Absorb(fused, *match);
  fused.SetInput(0, (*match)["x"]);
  fused.SetAttribute({"leading_slope", match->root().Float("alpha", 0.01F)});
  fused.graph().RemoveIfUnused(activated);
}

void MakeFused(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const TensorProto& weights = *match["weights"]->constant();
  const std::optional<ConvolutionSpec> spec = CoveredSpec(node, weights);
  if (!spec) return;
  const Shape shape = DimsOf(weights);
  if (const TensorProto* bias = ConstantOf(match["bias"])) {
    const int32_t type = match.has("widened") ? kFloat : weights.data_type();
    if (bias->data_type() != type || DimsOf(*bias) != Shape{spec->Outputs(shape)}) return;
  }
  ir::Node& fused =
      *node.graph().InsertNode(&node, {kConvolution, kFusedDomain},
                               {match["x"], match["weights"], match["bias"]}, WindowOf(node));
  fused.set_name(node.name());
  fused.SetAttribute({"transposed", spec->is_transposed});
  if (match.has("widened")) fused.SetAttribute({kWidensAttribute, true});
  rewriter.Absorb(fused, match);
  ReplaceByPlanar(node, fused, shape.rank());
  ReadTwin(fused, shape.rank());
  if (shape.rank() == 3 && shape[2] > 1 && spec->groups == 1) TakeLeadingSlope(rewriter, fused);
}

// The type of the result of a fused convolution.
int32_t ResultTypeOf(const ir::Node& fused) {
  return fused.Int(kWidensAttribute, 0) != 0 ? kFloat : fused.input(1)->data_type();
}

// A fused convolution without an activation yet, whose planar result nothing else reads.
Pattern Convolved(const Pattern& addend) {
  const auto has_one_rank = [](const ir::Node& planar) {
    const TensorProto& weights = *planar.input(0)->producer()->input(1)->constant();
    return weights.dims_size() == std::ssize(planar.Ints("perm"));
  };
  const Pattern fused =
      Windowed(Op({kConvolution, kFusedDomain}, Any(), Constant(), Any().OrSkipped(), addend))
          .Knowing({"output_padding", "output_shape", "transposed", "leading_slope", "scale",
                    "shift", kChannelsLastAttribute, kWidensAttribute});
  return PlanarOf(fused.As("convolution")).If(has_one_rank);
}

// What Convolved has found.
struct Layer {
  explicit Layer(const Match& match) : node(*match.node("convolution")) {
    const TensorProto& weights = *node.input(1)->constant();
    rank = weights.dims_size();
    channels =
        node.Int("transposed", 0) != 0 ? weights.dims(1) * node.Int("group", 1) : weights.dims(0);
  }

  // Lets it give the result of the node that reads it.
  void TakePlaceOf(Rewriter& rewriter, ir::Node& reader) const {
    rewriter.Absorb(node, reader);
    reader.graph().MoveNode(&node, &reader);
    ReplaceByPlanar(reader, node, rank);
  }

  ir::Node& node;
  int rank = 0;
  int64_t channels = 0;
};

void FoldAffine(Rewriter& rewriter, const Match& match, const Affine& step) {
  const Layer layer(match);
  if (std::ssize(step.scale) != layer.channels) return;
  std::vector<float> scale = layer.node.Floats("scale", std::vector<float>(layer.channels, 1));
  std::vector<float> shift = layer.node.Floats("shift", std::vector<float>(layer.channels, 0));
  // A larger factor could make a weight infinite, and so NaN of sums that were finite.
  constexpr float kLargestScale = 0x1p30F;
  for (size_t i = 0; i < scale.size(); ++i) {
    scale[i] = static_cast<float>(scale[i] * step.scale[i]);
    shift[i] = static_cast<float>(shift[i] * step.scale[i] + step.shift[i]);
    if (!(std::abs(scale[i]) <= kLargestScale) || !std::isfinite(shift[i])) {
      return rewriter.Leave(match.root(), "a convolution", "a factor or term is too large");
    }
  }
  layer.node.SetAttribute({"scale", scale});
  layer.node.SetAttribute({"shift", shift});
  layer.TakePlaceOf(rewriter, match.root());
}

void FoldNormalization(Rewriter& rewriter, const Match& match) {
  if (const std::optional<Affine> affine = passes::AffineOf(match)) {
    FoldAffine(rewriter, match, *affine);
  }
}

// Whether the constant has no other axis than that of the channels.
bool IsPerChannel(const Match& match) {
  const Layer layer(match);
  const TensorProto& tensor = *match["operand"]->constant();
  if (tensor.data_type() != ResultTypeOf(layer.node) || tensor.dims_size() > layer.rank)
    return false;
  const int channel_axis = tensor.dims_size() - layer.rank + 1;
  for (int i = 0; i < tensor.dims_size(); ++i) {
    if (tensor.dims(i) != 1 && (i != channel_axis || tensor.dims(i) != layer.channels))
      return false;
  }
  return true;
}

void FoldArithmetic(Rewriter& rewriter, const Match& match) {
  std::vector<double> values = tensors::ReadValues<double>(*match["operand"]->constant());
  values.resize(Layer(match).channels, double{values.at(0)});
  const bool adds = match.root().Is("Add");
  const std::vector<double> neutral(values.size(), adds ? 1 : 0);
  FoldAffine(rewriter, match, adds ? Affine{neutral, values} : Affine{values, neutral});
}

void TakeResidual(Rewriter& rewriter, const Match& match) {
  const Layer layer(match);
  const Twin addend(match["residual"]);
  if (addend.rank != layer.rank) return;
  layer.node.SetInput(3, addend.value);
  layer.TakePlaceOf(rewriter, match.root());
}

void TakeActivation(Rewriter& rewriter, const Match& match) {
  const Layer layer(match);
  layer.node.SetAttribute({"activation", ActivationIn(match).AsAttribute()});
  layer.TakePlaceOf(rewriter, match.root());
}

// The type of a twin that comes from a convolution in a few steps, or else 0.
int32_t TypeOfTwin(const ir::Value* twin) {
  constexpr int kMostSteps = 256;
  for (int step = 0; step < kMostSteps && twin != nullptr && twin->producer() != nullptr; ++step) {
    const ir::Node& node = *twin->producer();
    if (node.Is(kConvolution, kFusedDomain)) return ResultTypeOf(node);
    if (node.Is("IntegerConvolution", kFusedDomain)) {
      return node.attribute(kResultSchemeAttribute) == nullptr ? kFloat : kUndefined;
    }
    if (!node.Is("Pool", kFusedDomain) && !node.Is("Concat") && !node.Is("Add") &&
        !node.Is("Relu")) {
      break;
    }
    twin = node.input(0);
  }
  return 0;
}

// One that no convolution takes in gets a depthwise one of its own, and so its activation too.
void NormalizeByConvolution(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  const Twin x(node.input(0));
  // Where the type and the channels are known, a Formula is faster.
  const analysis::Type& known = rewriter.TypeOf(node.input(0));
  if (known.element_type == kFloat && known.size(1).is_number()) return;
  const int32_t type = TypeOfTwin(x.value);
  const std::optional<Affine> affine = type != 0 ? passes::AffineOf(match) : std::nullopt;
  if (!affine) return;
  const auto channels = std::ssize(affine->scale);
  std::vector<int64_t> dims(x.rank, 1);
  dims[0] = channels;
  ir::Graph& graph = node.graph();
  ir::Value* ones = graph.AddInitializer(
      tensors::MakeTensor("ones", dims, std::vector<float>(channels, 1), type));
  ir::Node& fused = *graph.InsertNode(&node, {kConvolution, kFusedDomain}, {x.value, ones},
                                      {{"group", channels},
                                       {kChannelsLastAttribute, true},
                                       {"scale", affine->scale},
                                       {"shift", affine->shift}});
  fused.set_name(node.name());
  rewriter.Absorb(fused, node);
  ReplaceByPlanar(node, fused, x.rank);
}

struct Step {
  Pattern pattern;
  Rewriter::Rule rule;
};

// A node meets these in turn, until one has replaced it.
std::vector<Step> Steps() {
  const Pattern linear = Convolved(Skipped());
  const Pattern operand = Constant("operand");
  return {
      {ConvolutionWith(Any(), Any()), FoldWeights},
      {ConvolutionWith(Weights(), Constant("bias")), MakeFused},
      {passes::Normalized(linear), FoldNormalization},
      {passes::Normalized(PlanarOf(Any()).Shared()), NormalizeByConvolution},
      {(linear * operand | (linear + operand)).If(IsPerChannel), FoldArithmetic},
      {linear + PlanarOf(Any()).As("residual").Shared(), TakeResidual},
      {Activated(Convolved(Any().OrSkipped())), TakeActivation},
  };
}

void FuseNode(Rewriter& rewriter, ir::Node& node) {
  if (node.Is("IntegerConvolution", kFusedDomain)) {
    return ReadTwin(node, node.input(1)->constant()->dims_size());
  }
  static const std::vector<Step> steps = Steps();
  for (const Step& step : steps) {
    rewriter.ApplyTo(node, step.pattern, step.rule);
    if (node.is_removed()) return;
  }
  MoveToChannelsLast(rewriter, node);
}

bool IsConvolution(const ir::Node* node) {
  return node->Is("Conv") || node->Is("ConvTranspose") ||
         node->Is("IntegerConvolution", kFusedDomain);
}

}  // namespace

NodePattern Windowed(const NodePattern& convolution) {
  return convolution.Knowing({"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides"});
}

std::vector<ir::Attribute> WindowOf(const ir::Node& convolution) {
  std::vector<ir::Attribute> window;
  for (const char* name : {"auto_pad", "dilations", "group", "kernel_shape", "pads", "strides",
                           "output_padding", "output_shape"}) {
    if (const ir::Attribute* attribute = convolution.attribute(name)) window.push_back(*attribute);
  }
  return window;
}

std::optional<ConvolutionSpec> CoveredSpec(const ir::Node& convolution,
                                           const TensorProto& weights) {
  const NodeProto proto = WithAttributes(convolution);
  Attributes attrs(proto);
  ConvolutionSpec spec(attrs, convolution.Is("ConvTranspose"));
  const Shape shape = DimsOf(weights);
  if (!spec.Covers(shape) || spec.groups > kMostChannels || shape[1] > kMostChannels ||
      spec.Outputs(shape) > kMostChannels) {
    return std::nullopt;
  }
  return spec;
}

void FuseConvolutions(Rewriter& rewriter) {
  for (const ir::Graph* graph : rewriter.graphs()) {
    if (std::none_of(graph->nodes().begin(), graph->nodes().end(), IsConvolution)) continue;
    for (ir::Node* node : graph->nodes()) FuseNode(rewriter, *node);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
