// One pass in the order of the nodes. A convolution becomes a fused node, which then takes in what
// follows it, one node at a time.
#include <algorithm>
#include <cmath>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/channels_last.h"
#include "onnxlight/cpu/fusion/fusions.h"
#include "onnxlight/cpu/fusion/quantized_convolution.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

constexpr char kConvolution[] = "Convolution";

bool IsConvolution(const ir::Node* node) {
  return node->Is("Conv") || node->Is("ConvTranspose") || node->Is("QLinearConv");
}

void MakeFused(ir::Node& node) {
  if (node.inputs().size() > 3 || node.input(0) == nullptr) return;
  FoldDequantization(node.input(1));
  FoldDequantization(node.input(2));
  const TensorProto* weights = ConstantOf(node.input(1));
  if (weights == nullptr || !IsFloatOrHalf(static_cast<DataType>(weights->data_type()))) return;
  const NodeProto proto = WithAttributes(node);
  Attributes attrs(proto);
  const ConvolutionSpec spec(attrs, node.Is("ConvTranspose"));
  attrs.CheckAllRead();
  const Shape shape = DimsOf(*weights);
  if (!spec.Covers(shape)) return;
  if (const TensorProto* bias = ConstantOf(node.input(2));
      node.input(2) != nullptr && (bias == nullptr || bias->data_type() != weights->data_type() ||
                                   DimsOf(*bias) != Shape{spec.Outputs(shape)})) {
    return;
  }

  std::vector<ir::Value*> inputs = node.inputs();
  std::vector<ir::Attribute> attributes = node.attributes();
  attributes.emplace_back("transposed", spec.is_transposed);
  if (const Twin twin(inputs[0]); twin.rank == shape.rank()) {
    inputs[0] = twin.value;
    attributes.emplace_back(kChannelsLastAttribute, true);
  }
  // Vocoders put it first. A kernel of several taps copies its input anyway, to pad it.
  if (const ir::Node* leaky = inputs[0]->producer("LeakyRelu");
      leaky != nullptr && leaky->input(0) != nullptr && shape.rank() == 3 && shape[2] > 1 &&
      spec.groups == 1) {
    inputs[0] = leaky->input(0);
    attributes.emplace_back("leading_slope", leaky->Float("alpha", 0.01F));
  }
  ir::Node& fused =
      *node.graph().InsertNode(&node, {kConvolution, kFusedDomain}, inputs, std::move(attributes));
  fused.set_name(node.name());
  ReplaceByPlanar(node, fused, shape.rank());
}

// A fused convolution without an activation yet, whose result only one node reads.
struct Producer {
  Producer(const ir::Node& reader, size_t input) {
    const ir::Value* planar = reader.input(input);
    const Twin twin(planar);
    ir::Node* found = twin ? twin.value->producer(kConvolution, kFusedDomain) : nullptr;
    if (found == nullptr || twin.value->sole_user() == nullptr || planar->sole_user() != &reader ||
        found->attribute("activation") != nullptr || ConstantOf(found->input(1)) == nullptr) {
      return;
    }
    const TensorProto& weights = *found->input(1)->constant();
    if (weights.dims_size() != twin.rank) return;
    node = found;
    rank = twin.rank;
    type = weights.data_type();
    channels = node->Int("transposed", 0) != 0 ? CheckedMul(weights.dims(1), node->Int("group", 1))
                                               : weights.dims(0);
  }

  bool is_linear() const { return node != nullptr && node->input(3) == nullptr; }

  // Lets it give the result of `reader`.
  bool TakePlaceOf(ir::Node& reader) const {
    reader.graph().MoveNode(node, &reader);
    ReplaceByPlanar(reader, *node, rank);
    return true;
  }

  ir::Node* node = nullptr;
  int rank = 0;
  int32_t type = 0;
  int64_t channels = 0;
};

// x * scale + shift, for each channel.
struct Affine {
  std::vector<double> scale;
  std::vector<double> shift;
};

// An infinite factor stays out: in the weights it would make NaN of most sums.
bool Fold(const Affine& step, const Producer& conv, ir::Node& reader) {
  std::vector<float> scale = conv.node->Floats("scale", std::vector<float>(conv.channels, 1));
  std::vector<float> shift = conv.node->Floats("shift", std::vector<float>(conv.channels, 0));
  if (scale.size() != step.scale.size() || shift.size() != step.scale.size()) return false;
  for (size_t i = 0; i < scale.size(); ++i) {
    scale[i] = static_cast<float>(scale[i] * step.scale[i]);
    shift[i] = static_cast<float>(shift[i] * step.scale[i] + step.shift[i]);
    if (!std::isfinite(scale[i])) return false;
  }
  conv.node->SetAttribute({"scale", scale});
  conv.node->SetAttribute({"shift", shift});
  return conv.TakePlaceOf(reader);
}

std::optional<Affine> AffineOfNormalization(const ir::Node& node) {
  if (node.inputs().size() != 5 || node.Int("training_mode", 0) != 0 ||
      node.Int("spatial", 1) != 1) {
    return std::nullopt;
  }
  std::vector<double> values[4];  // Scale, bias, mean and variance.
  for (int i = 0; i < 4; ++i) {
    const TensorProto* tensor = ConstantOf(node.input(i + 1));
    if (tensor == nullptr || tensor->dims_size() != 1) return std::nullopt;
    values[i] = tensors::ReadValues<double>(*tensor);
    if (values[i].empty() || values[i].size() != values[0].size()) return std::nullopt;
  }
  Affine affine{values[0], values[1]};
  const double epsilon = node.Float("epsilon", 1e-5F);
  for (size_t i = 0; i < values[0].size(); ++i) {
    affine.scale[i] /= std::sqrt(values[3][i] + epsilon);
    affine.shift[i] -= values[2][i] * affine.scale[i];
  }
  return affine;
}

// The type of a twin that comes from a convolution in a few steps, or else 0.
int32_t TypeOf(const ir::Value* twin) {
  for (int step = 0; step < 256 && twin != nullptr && twin->producer() != nullptr; ++step) {
    const ir::Node& node = *twin->producer();
    if (node.Is(kConvolution, kFusedDomain) && node.input(1) != nullptr)
      return node.input(1)->data_type();
    if (!node.Is("Pool", kFusedDomain) && !node.Is("Concat") && !node.Is("Add") && !node.Is("Relu"))
      break;
    twin = node.input(0);
  }
  return 0;
}

// One that no convolution takes in gets a depthwise one of its own, and so its activation too.
void FuseNormalization(ir::Node& node) {
  const Twin x(node.input(0));
  const std::optional<Affine> affine = x ? AffineOfNormalization(node) : std::nullopt;
  if (!affine) return;
  if (const Producer conv(node, 0); conv.is_linear() && Fold(*affine, conv, node)) return;
  const int32_t type = TypeOf(x.value);
  if (type == 0) return;
  const auto channels = std::ssize(affine->scale);
  std::vector<int64_t> dims(x.rank, 1);
  dims[0] = channels;
  TensorProto ones;
  ones.set_name("ones");
  tensors::SetValues(ones, dims, std::vector<float>(channels, 1), type);
  ir::Graph& graph = node.graph();
  ir::Node& fused = *graph.InsertNode(&node, {kConvolution, kFusedDomain},
                                      {x.value, graph.AddInitializer(std::move(ones))},
                                      {{"group", channels},
                                       {kChannelsLastAttribute, true},
                                       {"scale", affine->scale},
                                       {"shift", affine->shift}});
  fused.set_name(node.name());
  ReplaceByPlanar(node, fused, x.rank);
}

// The value of a constant for each channel, if it has no other axis; or else nothing.
std::vector<double> PerChannel(const ir::Value* value, const Producer& conv) {
  const TensorProto* tensor = ConstantOf(value);
  if (tensor == nullptr || tensor->data_type() != conv.type || tensor->dims_size() > conv.rank)
    return {};
  const Shape dims = DimsOf(*tensor);
  for (int i = 0; i < dims.rank(); ++i) {
    if (dims[i] != 1 && (dims.rank() - i != conv.rank - 1 || dims[i] != conv.channels)) return {};
  }
  std::vector<double> values = tensors::ReadValues<double>(*tensor);
  const double first = values[0];
  values.resize(conv.channels, first);
  return values;
}

// For Add and Mul, where input number `side` may be the convolution.
bool FuseArithmetic(ir::Node& node, size_t side) {
  const Producer conv(node, side);
  if (!conv.is_linear() || node.inputs().size() != 2) return false;
  const ir::Value* other = node.input(1 - side);
  if (const std::vector<double> values = PerChannel(other, conv); !values.empty()) {
    const std::vector<double> neutral(values.size(), node.Is("Add") ? 1 : 0);
    return Fold(node.Is("Add") ? Affine{neutral, values} : Affine{values, neutral}, conv, node);
  }
  const Twin addend(other);
  if (!node.Is("Add") || addend.rank != conv.rank) return false;
  conv.node->SetInput(3, addend.value);
  return conv.TakePlaceOf(node);
}

bool FuseActivation(ir::Node& node) {
  const Producer conv(node, 0);
  const auto found = conv.node != nullptr ? ActivationAfter(node.input(0)) : std::nullopt;
  if (!found) return false;
  conv.node->SetAttribute({"activation", found->activation.AsAttribute()});
  return conv.TakePlaceOf(node);
}

// Returns false for a node that may yet move to channels-last.
bool FuseNode(ir::Node& node) {
  if (node.outputs().size() != 1 || node.output() == nullptr) return false;
  if (IsConvolution(&node)) {
    if (!FuseQuantizedConvolution(node) && !node.Is("QLinearConv")) MakeFused(node);
    return true;
  }
  if (node.Is("BatchNormalization")) {
    FuseNormalization(node);
    return true;
  }
  if (node.Is("Add") || node.Is("Mul")) return FuseArithmetic(node, 0) || FuseArithmetic(node, 1);
  return FuseActivation(node);
}

}  // namespace

void FuseConvolutions(ir::Graph& graph) {
  if (std::none_of(graph.nodes().begin(), graph.nodes().end(), IsConvolution)) return;
  for (ir::Node* node : graph.nodes()) {
    if (!FuseNode(*node)) MoveToChannelsLast(*node);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
