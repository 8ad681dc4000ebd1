#include "onnxlight/cpu/fusion/channels_last.h"

#include <algorithm>
#include <numeric>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/axes.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/moves.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Whether a constant can be used with twins with its elements where they are.
bool KeepsItsOrder(const TensorProto& constant, int rank) {
  if (constant.dims_size() > rank) return false;
  const Shape dims = DimsOf(constant);
  const int first_spatial = std::max(0, 2 - (rank - dims.rank()));
  const bool has_channels = first_spatial > 0 && dims[first_spatial - 1] != 1;
  return !has_channels || dims.Product(first_spatial, dims.rank()) == 1;
}

TensorProto ForTwins(TensorProto constant, int rank) {
  Shape dims = Shape::Filled(rank - constant.dims_size(), 1);
  dims.append(DimsOf(constant));
  constant.clear_dims();
  for (const int64_t dim : ChannelsLast(dims)) constant.add_dims(dim);
  return constant;
}

bool IsSingle(const TensorProto* constant, int most_rank) {
  return constant != nullptr && constant->dims_size() <= most_rank &&
         std::ranges::count(constant->dims(), 1) == constant->dims_size();
}

// What it takes to read an operand together with twins, from least to most.
enum class Effort : uint8_t { kNone, kTranspose, kUnknown };

// -1 if it is not known.
int RankOf(const Rewriter& rewriter, ir::Value* value) {
  if (const TensorProto* constant = ConstantOf(value)) return constant->dims_size();
  const Twin twin(value);
  return twin ? twin.rank : rewriter.TypeOf(value).rank();
}

Effort EffortFor(const Rewriter& rewriter, ir::Value* operand, int rank) {
  const TensorProto* constant = ConstantOf(operand);
  if (Twin(operand).rank == rank || (constant != nullptr && KeepsItsOrder(*constant, rank))) {
    return Effort::kNone;
  }
  const int own = RankOf(rewriter, operand);
  if (own < 0 || own > rank || (own < rank && !rewriter.CanRun("Unsqueeze"))) {
    return Effort::kUnknown;
  }
  // With one channel or one pixel, the Transpose moves nothing.
  const analysis::Type& type = rewriter.TypeOf(operand);
  const auto is_one = [&](int axis) {
    return axis < rank - own || analysis::SurelyEqual(type.size(axis - rank), 1);
  };
  bool has_one_pixel = true;
  for (int axis = 2; axis < rank; ++axis) has_one_pixel = has_one_pixel && is_one(axis);
  return is_one(1) || has_one_pixel ? Effort::kNone : Effort::kTranspose;
}

// Whether the node does better on twins, which its first `count` inputs have or can be given.
bool PaysToMove(const Rewriter& rewriter, const ir::Node& node, size_t count, int rank) {
  Effort most = Effort::kNone;
  for (size_t i = 0; i < count; ++i)
    most = std::max(most, EffortFor(rewriter, node.input(i), rank));
  return most == Effort::kNone ||
         (most == Effort::kTranspose && LeadsToConvolution(*node.output()));
}

ir::Value* ChannelsLastOperand(Rewriter& rewriter, ir::Node& reader, ir::Value* operand, int rank) {
  if (const Twin twin(operand); twin.rank == rank) return twin.value;
  const TensorProto* constant = operand->constant();
  const int own = RankOf(rewriter, operand);
  if (own == 0 || IsSingle(constant, rank)) return operand;
  if (constant != nullptr && KeepsItsOrder(*constant, rank)) {
    return rewriter.Derived(*operand, "channels-last " + std::to_string(rank),
                            [&](const TensorProto& planar) { return ForTwins(planar, rank); });
  }
  ir::Graph& graph = reader.graph();
  if (own < rank) {
    std::vector<int64_t> axes(rank - own);
    std::iota(axes.begin(), axes.end(), 0);
    const ir::Node* widened =
        graph.opset() < 13
            ? graph.InsertNode(&reader, "Unsqueeze", {operand}, {{"axes", axes}})
            : graph.InsertNode(&reader, "Unsqueeze", {operand, ListConstant(graph, axes)});
    operand = widened->output();
  }
  return graph.InsertNode(&reader, "Transpose", {operand}, {{"perm", ToChannelsLast(rank)}})
      ->output();
}

// The node on the channels-last forms of its first `count` inputs.
ir::Node& InsertMoved(Rewriter& rewriter, ir::Node& node, size_t count, int rank) {
  std::vector<ir::Value*> inputs = node.inputs();
  for (size_t i = 0; i < count; ++i)
    inputs[i] = ChannelsLastOperand(rewriter, node, inputs[i], rank);
  return InsertCopy(rewriter, node, inputs);
}

// For an operator whose inputs all broadcast against each other.
void MoveElementwise(Rewriter& rewriter, ir::Node& node, int rank) {
  const size_t count = node.inputs().size();
  if (PaysToMove(rewriter, node, count, rank)) {
    ReplaceByPlanar(node, InsertMoved(rewriter, node, count, rank), rank);
  }
}

// For a function of each element, whose further inputs are parameters of the whole tensor.
void MoveUnary(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  std::vector<ir::Value*> inputs = node.inputs();
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && !IsSingle(inputs[i]->constant(), 0)) return;
  }
  inputs[0] = x.value;
  ReplaceByPlanar(node, InsertCopy(rewriter, node, inputs), x.rank);
}

// Its other two outputs are numbers.
void MoveDynamicQuantization(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  if (node.outputs().size() != 3) return;
  ir::Node& moved = InsertCopy(rewriter, node, {x.value});
  for (const size_t i : {1, 2}) moved.SetOutput(i, node.output(i));
  ReplaceByPlanar(node, moved, x.rank);
}

// For Concat and Split, whose first `image_count` inputs are images.
void MoveAlongAxis(Rewriter& rewriter, ir::Node& node, int rank, size_t image_count) {
  const int64_t axis = node.Int("axis", node.Is("Split") ? 0 : rank);
  if (axis < -rank || axis >= rank) return;
  for (size_t i = 0; i < image_count; ++i) {
    if (RankOf(rewriter, node.input(i)) != rank) return;
  }
  if (!PaysToMove(rewriter, node, image_count, rank)) return;
  ir::Node& moved = InsertMoved(rewriter, node, image_count, rank);
  moved.SetAttribute({"axis", ToPlanar(rank)[(axis + rank) % rank]});
  ReplaceByPlanar(node, moved, rank);
}

void ComposeTransposes(ir::Node& node, const Twin& x) {
  std::vector<int64_t> order = node.Ints("perm");
  const std::vector<int64_t> planar = ToPlanar(x.rank);
  if (!std::ranges::is_permutation(order, planar)) return;
  for (int64_t& axis : order) axis = planar[axis];
  if (std::ranges::is_sorted(order)) return ReplaceByValue(node, x.value);
  node.graph().ReplaceNode(&node, "Transpose", {x.value}, {{"perm", order}});
}

bool AveragesImages(const ir::Node& mean) {
  const int rank = Twin(mean.input(0)).rank;
  std::vector<int64_t> axes = AxesGiven(mean);
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  std::vector<int64_t> spatial(rank - 2);
  std::iota(spatial.begin(), spatial.end(), 2);
  return axes == spatial;
}

Pattern PoolOfTwin() {
  const Pattern x = PlanarOf(Any()).Shared();
  const auto windowed = [&](const char* op_type, std::string_view own_attribute) {
    return Op(op_type, x)
        .Knowing({"auto_pad", "ceil_mode", "dilations", "kernel_shape", "pads", "strides"})
        .Knowing({own_attribute})
        .If([](const ir::Node& pool) { return pool.attribute("kernel_shape") != nullptr; });
  };
  return (Op("GlobalMaxPool", x) | windowed("MaxPool", "storage_order")).As("maximum") |
         Op("GlobalAveragePool", x) | windowed("AveragePool", "count_include_pad") |
         MeanOf(x).If(AveragesImages).As("mean");
}

// The fused node stands for the pool between two Transposes, for the types that it does not cover.
void MovePool(Rewriter& rewriter, const Match& match) {
  ir::Node& node = match.root();
  ir::Graph& graph = node.graph();
  const Twin x(node.input(0));
  std::vector<ir::Attribute> attributes{{"is_max", match.has("maximum")}};
  for (const ir::Attribute& attribute : node.attributes()) {
    // The order only concerns an output that it does not have.
    if (!match.has("mean") && attribute.name() != "storage_order") attributes.push_back(attribute);
  }
  const bool drops_axes = match.has("mean") && node.Int("keepdims", 1) == 0;
  ir::Node& pool = InsertCopy(rewriter, node, node.inputs());
  if (drops_axes) pool.SetAttribute({"keepdims", 1});
  ir::Node& last =
      *graph.InsertNode(&node, "Transpose", {pool.output()}, {{"perm", ToChannelsLast(x.rank)}});
  last.set_name(node.name());
  const ir::Node& fused = rewriter.Fuse(last, "Pool", {x.value}, std::move(attributes));
  if (drops_axes) {
    graph.ReplaceNode(&node, "Flatten", {fused.output()});
  } else {
    ReplaceByPlanar(node, fused, x.rank);
  }
}

// Products and measures of a tensor end its life as an image.
bool EndsImage(const ir::Node& node) {
  const std::string& op = node.op_type();
  return op == "Shape" || op == "Gemm" || op == "LSTM" || op == "GRU" || op.ends_with("Dense") ||
         op.ends_with("Attention") || op.find("MatMul") != std::string::npos;
}

}  // namespace

ir::Node& InsertCopy(Rewriter& rewriter, ir::Node& node, const std::vector<ir::Value*>& inputs) {
  ir::Node& copy = *node.graph().InsertNode(&node, {node.op_type(), node.domain()}, inputs,
                                            node.attributes(), node.outputs().size());
  copy.set_name(node.name());
  rewriter.Absorb(copy, node);
  return copy;
}

ir::Value* ListConstant(ir::Graph& graph, const std::vector<int64_t>& list) {
  return graph.AddInitializer(tensors::MakeTensor<int64_t>("list", {std::ssize(list)}, list));
}

void ReplaceByValue(ir::Node& node, ir::Value* value) {
  ir::Graph& graph = node.graph();
  if (node.output()->is_exposed()) {
    graph.ReplaceNode(&node, "Identity", {value});
  } else {
    graph.ReplaceAllUses(node.output(), value);
    graph.RemoveIfUnused(node.output());
  }
}

bool LeadsToConvolution(const ir::Value& value) {
  constexpr size_t kMostValues = 48;
  std::vector<const ir::Value*> reached{&value};
  for (size_t i = 0; i < reached.size(); ++i) {
    for (const ir::Use& use :
         reached[i]->uses().first(std::min(kMostValues, reached[i]->uses().size()))) {
      const std::string& op = use.node->op_type();
      if (op.find("Conv") != std::string::npos || op.ends_with("Pool")) return true;
      if (EndsImage(*use.node)) continue;
      for (const ir::Value* output : use.node->outputs()) {
        if (reached.size() == kMostValues) break;
        if (output != nullptr && std::ranges::count(reached, output) == 0)
          reached.push_back(output);
      }
    }
  }
  return false;
}

std::vector<int64_t> ToPlanar(int rank) {
  std::vector<int64_t> perm{0, rank - 1};
  for (int axis = 1; axis < rank - 1; ++axis) perm.push_back(axis);
  return perm;
}

std::vector<int64_t> ToChannelsLast(int rank) {
  std::vector<int64_t> perm{0};
  for (int axis = 2; axis < rank; ++axis) perm.push_back(axis);
  perm.push_back(1);
  return perm;
}

Pattern PlanarOf(const Pattern& image) {
  const NodePattern transpose = Op("Transpose", image);
  return transpose.With({"perm", ToPlanar(4)}) | transpose.With({"perm", ToPlanar(3)}) |
         transpose.With({"perm", ToPlanar(5)});
}

Twin::Twin(ir::Value* planar) {
  static const Pattern transposed = PlanarOf(Any());
  if (planar == nullptr || planar->producer("Transpose") == nullptr) return;  // The quick way out.
  if (!Find(transposed, planar)) return;
  value = planar->producer()->input(0);
  rank = planar->producer()->attribute("perm")->proto().ints_size();
}

void ReplaceByPlanar(ir::Node& node, const ir::Node& moved, int rank) {
  ir::Graph& graph = node.graph();
  const std::vector<ir::Value*> inputs = node.inputs();
  const std::vector<ir::Value*> outputs = node.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    graph.InsertNode(&node, "Transpose", {moved.output(i)}, {{"perm", ToPlanar(rank)}}, 0)
        ->SetOutput(0, outputs[i]);
  }
  graph.Remove(&node);
  for (ir::Value* input : inputs) graph.RemoveIfUnused(input);
}

void MoveToChannelsLast(Rewriter& rewriter, ir::Node& node) {
  const Twin x(node.input(0));
  int rank = 0;
  for (ir::Value* input : node.inputs()) rank = std::max(rank, Twin(input).rank);
  if (rank == 0 || node.outputs().empty() || std::ranges::count(node.outputs(), nullptr) != 0) {
    return;
  }
  if (x && node.Is("Activation", kFusedDomain)) return MoveUnary(rewriter, node, x);
  if (x && node.Is("LayerNorm", kFusedDomain)) return MoveNormalization(rewriter, node, x);
  if (x && node.Is("ByteMap", kFusedDomain) && node.Int("least_rank", 0) <= rank) {
    return MoveUnary(rewriter, node, x);
  }
  if (node.Is("ByteAdd", kFusedDomain) || node.Is("ByteMul", kFusedDomain)) {
    return MoveElementwise(rewriter, node, rank);
  }
  const ops::Operator* op = KnownOperatorOf(node);
  if (op == nullptr) return;
  if (x && node.Is("DynamicQuantizeLinear")) return MoveDynamicQuantization(rewriter, node, x);
  if (x && node.Is("Split")) return MoveAlongAxis(rewriter, node, x.rank, 1);
  if (node.outputs().size() != 1) return;
  if (op->Is(ops::kBroadcast)) return MoveElementwise(rewriter, node, rank);
  if (node.Is("Concat")) return MoveAlongAxis(rewriter, node, rank, node.inputs().size());
  if (!x) return;
  // With one scale, which MoveUnary insists on, these two are unary too.
  if (op->Is(ops::kUnary) || node.Is("QuantizeLinear") || node.Is("DequantizeLinear")) {
    return MoveUnary(rewriter, node, x);
  }
  if (node.Is("Transpose")) return ComposeTransposes(node, x);
  static const Pattern pool = PoolOfTwin();
  rewriter.ApplyTo(node, pool, MovePool);
  for (const auto move : {MoveNormalization, MoveRearrangement, MoveAxes}) {
    if (!node.is_removed()) move(rewriter, node, x);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
