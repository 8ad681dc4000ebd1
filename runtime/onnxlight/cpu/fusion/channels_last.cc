#include "onnxlight/cpu/fusion/channels_last.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/fusion/constants.h"
#include "onnxlight/cpu/fusion/means.h"
#include "onnxlight/cpu/fusion/operator_kinds.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The same operator, on other inputs.
ir::Node& InsertCopy(Rewriter& rewriter, ir::Node& node, const std::vector<ir::Value*>& inputs) {
  ir::Node& copy = *node.graph().InsertNode(&node, {node.op_type(), node.domain()}, inputs,
                                            node.attributes(), node.outputs().size());
  copy.set_name(node.name());
  rewriter.Absorb(copy, node);
  return copy;
}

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

// For an operator whose inputs all broadcast against each other.
void MoveElementwise(Rewriter& rewriter, ir::Node& node, int rank) {
  for (ir::Value* input : node.inputs()) {
    const TensorProto* constant = ConstantOf(input);
    if (Twin(input).rank != rank && (constant == nullptr || !KeepsItsOrder(*constant, rank)))
      return;
  }
  std::vector<ir::Value*> inputs = node.inputs();
  for (ir::Value*& input : inputs) {
    if (const Twin twin(input); twin) {
      input = twin.value;
    } else if (!IsSingle(input->constant(), rank)) {
      input = rewriter.Derived(*input, "channels-last " + std::to_string(rank),
                               [&](const TensorProto& planar) { return ForTwins(planar, rank); });
    }
  }
  ReplaceByPlanar(node, InsertCopy(rewriter, node, inputs), rank);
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
  std::vector<ir::Value*> inputs = node.inputs();
  for (size_t i = 0; i < image_count; ++i) {
    const Twin twin(inputs[i]);
    if (twin.rank != rank) return;
    inputs[i] = twin.value;
  }
  ir::Node& moved = InsertCopy(rewriter, node, inputs);
  moved.SetAttribute({"axis", ToPlanar(rank)[(axis + rank) % rank]});
  ReplaceByPlanar(node, moved, rank);
}

void ComposeTransposes(ir::Node& node, const Twin& x) {
  std::vector<int64_t> order = node.Ints("perm");
  const std::vector<int64_t> planar = ToPlanar(x.rank);
  if (!std::ranges::is_permutation(order, planar)) return;
  for (int64_t& axis : order) axis = planar[axis];
  ir::Graph& graph = node.graph();
  if (!std::ranges::is_sorted(order)) {
    graph.ReplaceNode(&node, "Transpose", {x.value}, {{"perm", order}});
  } else if (node.output()->is_exposed()) {
    graph.ReplaceNode(&node, "Identity", {x.value});
  } else {
    graph.ReplaceAllUses(node.output(), x.value);
    graph.RemoveIfUnused(node.output());
  }
}

bool AveragesImages(const ir::Node& mean) {
  const int rank = Twin(mean.input(0)).rank;
  std::vector<int64_t> axes = AxesOfMean(mean);
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  std::ranges::sort(axes);
  return axes == (rank == 3 ? std::vector<int64_t>{2} : std::vector<int64_t>{2, 3});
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

}  // namespace

std::vector<int64_t> ToPlanar(int rank) {
  if (rank == 3) return {0, 2, 1};
  return {0, 3, 1, 2};
}

std::vector<int64_t> ToChannelsLast(int rank) {
  if (rank == 3) return {0, 2, 1};
  return {0, 2, 3, 1};
}

Pattern PlanarOf(const Pattern& image) {
  const NodePattern transpose = Op("Transpose", image);
  return transpose.With({"perm", ToPlanar(4)}) | transpose.With({"perm", ToPlanar(3)});
}

Twin::Twin(ir::Value* planar) {
  static const Pattern transposed = PlanarOf(Any());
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
  const int rank = x ? x.rank : Twin(node.input(1)).rank;
  if (rank == 0 || node.outputs().empty() || std::ranges::count(node.outputs(), nullptr) != 0) {
    return;
  }
  if (x && node.Is("Activation", kFusedDomain)) return MoveUnary(rewriter, node, x);
  if (x && node.Is("ByteMap", kFusedDomain) && node.Int("least_rank", 0) <= rank) {
    return MoveUnary(rewriter, node, x);
  }
  if (node.Is("ByteAdd", kFusedDomain) || node.Is("ByteMul", kFusedDomain)) {
    return MoveElementwise(rewriter, node, rank);
  }
  const ops::Operator* op = KnownOperatorOf(node);
  if (op == nullptr) return;
  if (x && node.Is("DynamicQuantizeLinear")) return MoveDynamicQuantization(rewriter, node, x);
  if (x && node.Is("Split")) return MoveAlongAxis(rewriter, node, rank, 1);
  if (node.outputs().size() != 1) return;
  if (op->Is(ops::kBroadcast)) return MoveElementwise(rewriter, node, rank);
  if (!x) return;
  // With one scale, which MoveUnary insists on, these two are unary too.
  if (op->Is(ops::kUnary) || node.Is("QuantizeLinear") || node.Is("DequantizeLinear")) {
    return MoveUnary(rewriter, node, x);
  }
  if (node.Is("Concat")) return MoveAlongAxis(rewriter, node, rank, node.inputs().size());
  if (node.Is("Transpose")) return ComposeTransposes(node, x);
  static const Pattern pool = PoolOfTwin();
  rewriter.ApplyTo(node, pool, MovePool);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
