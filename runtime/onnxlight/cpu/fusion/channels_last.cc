#include "onnxlight/cpu/fusion/channels_last.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/model/tensor_values.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using Integers = std::vector<int64_t>;

bool IsOneOf(const ir::Node& node, std::initializer_list<std::string_view> op_types) {
  return std::ranges::any_of(op_types, [&](std::string_view type) { return node.Is(type); });
}

// The same operator, on other inputs.
ir::Node& InsertCopy(ir::Node& node, const std::vector<ir::Value*>& inputs) {
  ir::Node& copy = *node.graph().InsertNode(&node, {node.op_type(), node.domain()}, inputs,
                                            node.attributes(), node.outputs().size());
  copy.set_name(node.name());
  return copy;
}

// The dimensions of a constant for use with twins, if its elements can stay where they are.
std::optional<Shape> BroadcastDims(const TensorProto& constant, int rank) {
  if (constant.dims_size() > rank) return std::nullopt;
  Shape dims = Shape::Filled(rank - constant.dims_size(), 1);
  for (const int64_t dim : constant.dims()) dims.push_back(dim);
  const bool is_flat = std::count(dims.begin() + 2, dims.end(), 1) == rank - 2;
  return dims[1] == 1 || is_flat ? std::optional(ChannelsLast(dims)) : std::nullopt;
}

bool IsSingle(const TensorProto* constant, int most_rank) {
  return constant != nullptr && constant->dims_size() <= most_rank &&
         std::ranges::count(constant->dims(), 1) == constant->dims_size();
}

// For an operator whose inputs all broadcast against each other.
void MoveElementwise(ir::Node& node, int rank) {
  for (const ir::Value* input : node.inputs()) {
    const TensorProto* constant = ConstantOf(input);
    if (Twin(input).rank != rank && (constant == nullptr || !BroadcastDims(*constant, rank)))
      return;
  }
  std::vector<ir::Value*> inputs = node.inputs();
  for (ir::Value*& input : inputs) {
    if (const Twin twin(input); twin.rank == rank) {
      input = twin.value;
    } else if (!IsSingle(input->constant(), rank)) {
      TensorProto constant = *input->constant();
      const Shape dims = BroadcastDims(constant, rank).value_or(Shape());
      constant.set_name(input->name());
      constant.clear_dims();
      for (const int64_t dim : dims) constant.add_dims(dim);
      input = node.graph().AddInitializer(std::move(constant));
    }
  }
  ReplaceByPlanar(node, InsertCopy(node, inputs), rank);
}

// For a function of each element, whose further inputs are parameters of the whole tensor.
void MoveUnary(ir::Node& node, const Twin& x) {
  std::vector<ir::Value*> inputs = node.inputs();
  for (size_t i = 1; i < inputs.size(); ++i) {
    if (inputs[i] != nullptr && !IsSingle(inputs[i]->constant(), 0)) return;
  }
  inputs[0] = x.value;
  ReplaceByPlanar(node, InsertCopy(node, inputs), x.rank);
}

// For Concat and Split, whose first `image_count` inputs are images.
void MoveAlongAxis(ir::Node& node, int rank, size_t image_count) {
  const int64_t axis = node.Int("axis", node.Is("Split") ? 0 : rank);
  if (axis < -rank || axis >= rank) return;
  std::vector<ir::Value*> inputs = node.inputs();
  for (size_t i = 0; i < image_count; ++i) {
    const Twin twin(inputs[i]);
    if (twin.rank != rank) return;
    inputs[i] = twin.value;
  }
  ir::Node& moved = InsertCopy(node, inputs);
  moved.SetAttribute({"axis", ToPlanar(rank)[(axis + rank) % rank]});
  ReplaceByPlanar(node, moved, rank);
}

void ComposeTransposes(ir::Node& node, const Twin& x) {
  Integers order = node.Ints("perm");
  const Integers planar = ToPlanar(x.rank);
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

// The fused node stands for the pool between two Transposes, for the types that it does not cover.
void MovePool(ir::Node& node, const Twin& x) {
  ir::Graph& graph = node.graph();
  std::vector<ir::Attribute> attributes{{"is_max", IsOneOf(node, {"MaxPool", "GlobalMaxPool"})}};
  const bool is_mean = node.Is("ReduceMean");
  const bool drops_axes = is_mean && node.Int("keepdims", 1) == 0;
  if (!is_mean)
    attributes.insert(attributes.end(), node.attributes().begin(), node.attributes().end());
  ir::Node& pool = InsertCopy(node, node.inputs());
  if (drops_axes) pool.SetAttribute({"keepdims", 1});
  ir::Node& last =
      *graph.InsertNode(&node, "Transpose", {pool.output()}, {{"perm", ToChannelsLast(x.rank)}});
  last.set_name(node.name());
  const ir::Node& fused = *Fuse(last, "Pool", {x.value}, std::move(attributes));
  if (drops_axes) {
    graph.ReplaceNode(&node, "Flatten", {fused.output()});
  } else {
    ReplaceByPlanar(node, fused, x.rank);
  }
}

bool AveragesImages(const ir::Node& mean, int rank) {
  Integers axes = mean.Ints("axes");
  if (mean.opset() >= 18) {
    const TensorProto* given = mean.input(1) != nullptr ? mean.input(1)->constant() : nullptr;
    if (given == nullptr || given->data_type() != kInt64 || !axes.empty()) return false;
    axes = tensors::ReadValues<int64_t>(*given);
  } else if (mean.inputs().size() != 1) {
    return false;
  }
  for (int64_t& axis : axes) axis += axis < 0 ? rank : 0;
  return std::ranges::is_permutation(axes, rank == 3 ? Integers{2} : Integers{2, 3});
}

// The plain kernel would reject any other attribute, and so must get to see it.
bool IsPlainPool(const ir::Node& node) {
  if (node.inputs().size() != 1) return false;
  if (IsOneOf(node, {"GlobalAveragePool", "GlobalMaxPool"})) return node.attributes().empty();
  if (!IsOneOf(node, {"AveragePool", "MaxPool"}) || node.attribute("kernel_shape") == nullptr)
    return false;
  const std::string_view known[] = {"auto_pad",
                                    "ceil_mode",
                                    "dilations",
                                    "kernel_shape",
                                    "pads",
                                    "strides",
                                    node.Is("MaxPool") ? "storage_order" : "count_include_pad"};
  return std::ranges::all_of(node.attributes(), [&](const ir::Attribute& attribute) {
    return std::ranges::count(known, attribute.name()) != 0;
  });
}

}  // namespace

Integers ToPlanar(int rank) { return rank == 3 ? Integers{0, 2, 1} : Integers{0, 3, 1, 2}; }
Integers ToChannelsLast(int rank) { return rank == 3 ? Integers{0, 2, 1} : Integers{0, 2, 3, 1}; }

Twin::Twin(const ir::Value* planar) {
  const ir::Node* transpose = planar != nullptr ? planar->producer("Transpose") : nullptr;
  if (transpose == nullptr || transpose->input(0) == nullptr) return;
  const Integers order = transpose->Ints("perm");
  if (order != ToPlanar(static_cast<int>(order.size()))) return;
  value = transpose->input(0);
  rank = static_cast<int>(order.size());
}

void ReplaceByPlanar(ir::Node& node, const ir::Node& moved, int rank) {
  ir::Graph& graph = node.graph();
  const std::vector<ir::Value*> inputs = node.inputs();
  const std::vector<ir::Value*> outputs = node.outputs();
  for (size_t i = 0; i < outputs.size(); ++i) {
    graph.InsertNode(&node, "Transpose", {moved.output(i)}, {{"perm", ToPlanar(rank)}}, 0)
        ->SetOutput(0, outputs[i]);
  }
  graph.Remove(&node);
  for (ir::Value* input : inputs) graph.RemoveIfUnused(input);
}

void MoveToChannelsLast(ir::Node& node) {
  const Twin x(node.input(0));
  const int rank = x ? x.rank : Twin(node.input(1)).rank;
  if (rank == 0 || node.outputs().empty() || std::ranges::count(node.outputs(), nullptr) != 0)
    return;
  if (x && node.Is("Split")) return MoveAlongAxis(node, rank, 1);
  if (node.outputs().size() != 1) return;
  if (IsOneOf(node, {"Add", "Div", "Max", "Min", "Mul", "Pow", "Sub"}) ||
      (node.Is("Sum") && node.opset() >= 8) || (x && node.Is("PRelu")) ||
      node.Is("QLinearAdd", kMicrosoft) || node.Is("QLinearMul", kMicrosoft)) {
    return MoveElementwise(node, rank);
  }
  if (!x) return;
  if (node.Is("Activation", kFusedDomain) || IsOneOf(node, {"Abs",         "Cast",
                                                            "Clip",        "DequantizeLinear",
                                                            "Elu",         "Erf",
                                                            "Exp",         "Gelu",
                                                            "HardSigmoid", "HardSwish",
                                                            "LeakyRelu",   "Mish",
                                                            "Neg",         "QuantizeLinear",
                                                            "Relu",        "Selu",
                                                            "Sigmoid",     "Softplus",
                                                            "Sqrt",        "Swish",
                                                            "Tanh"})) {
    MoveUnary(node, x);
  } else if (node.Is("Concat")) {
    MoveAlongAxis(node, rank, node.inputs().size());
  } else if (node.Is("Transpose")) {
    ComposeTransposes(node, x);
  } else if (IsPlainPool(node) || (node.Is("ReduceMean") && AveragesImages(node, rank))) {
    MovePool(node, x);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
