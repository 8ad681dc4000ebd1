// An operator that names axes runs on a twin as it is, once it has their new numbers.
#include <algorithm>
#include <numeric>

#include "onnxlight/cpu/fusion/axes.h"
#include "onnxlight/cpu/fusion/moves.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using AxisList = std::vector<int64_t>;

void GiveAxes(ir::Node& node, bool as_input, size_t input, const AxisList& axes) {
  if (as_input) return node.SetInput(input, ListConstant(node.graph(), axes));
  node.SetAttribute({"axes", axes});
}

AxisList AxesUpTo(int64_t count) {
  AxisList axes(count);
  std::iota(axes.begin(), axes.end(), 0);
  return axes;
}

// Without negative numbers. Empty if one is out of range or comes twice.
AxisList CountedFromFront(AxisList axes, int rank) {
  for (int64_t& axis : axes) {
    if (axis < -rank || axis >= rank) return {};
    if (axis < 0) axis += rank;
  }
  const auto repeats = [&](int64_t axis) { return std::ranges::count(axes, axis) > 1; };
  return std::ranges::any_of(axes, repeats) ? AxisList() : axes;
}

// The channels become -1, which tells later fusions that they are the last axis.
AxisList InTwin(const AxisList& planar, int rank) {
  AxisList axes = CountedFromFront(planar, rank);
  for (int64_t& axis : axes) {
    if (axis != 0) axis = axis == 1 ? -1 : axis - 1;
  }
  return axes;
}

// The length of a list, or else 0.
int64_t LengthOf(const Rewriter& rewriter, const ir::Value* list) {
  const analysis::Type& type = rewriter.TypeOf(list);
  return type.rank() == 1 && type.size(0).is_number() ? type.size(0).number() : 0;
}

ir::Node& CopyForTwin(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  std::vector<ir::Value*> inputs = node.inputs();
  inputs[0] = x.value;
  return InsertCopy(rewriter, node, inputs);
}

template <class T>
std::vector<T> InChannelsLastOrder(std::vector<T> list, int rank) {
  for (auto part = list.begin(); part != list.end(); part += rank) {
    std::rotate(part + 1, part + 2, part + rank);
  }
  return list;
}

void MoveShape(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  if (!rewriter.CanRun("Gather")) return;
  const auto bound = [&](const char* name, int64_t fallback) {
    const int64_t axis = node.Int(name, fallback);
    return std::clamp<int64_t>(axis < 0 ? axis + x.rank : axis, 0, x.rank);
  };
  const AxisList places = ToPlanar(x.rank);
  const int64_t start = bound("start", 0);
  const int64_t end = std::max(start, bound("end", x.rank));
  ir::Graph& graph = node.graph();
  ir::Value* picks = ListConstant(graph, {places.begin() + start, places.begin() + end});
  rewriter.Replace(node, "Gather", {graph.InsertNode(&node, "Shape", {x.value})->output(), picks});
}

void MoveSlice(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const bool has_inputs = node.opset() >= 10;
  AxisList axes = AxesGiven(node, 3);
  if (axes.empty() && node.input(3) == nullptr) {
    const int64_t count =
        has_inputs ? LengthOf(rewriter, node.input(1)) : std::ssize(node.Ints("starts"));
    if (count <= x.rank) axes = AxesUpTo(count);
  }
  axes = InTwin(axes, x.rank);
  if (axes.empty()) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  GiveAxes(moved, has_inputs, 3, axes);
  ReplaceByPlanar(node, moved, x.rank);
}

void MovePad(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const bool has_inputs = node.opset() >= 11;
  const AxisList pads = node.Ints("pads");
  const AxisList axes =
      InTwin(node.input(3) != nullptr ? AxesGiven(node, 3) : AxesUpTo(x.rank), x.rank);
  if (has_inputs ? axes.empty() : std::ssize(pads) != int64_t{2} * x.rank) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  if (has_inputs) {
    GiveAxes(moved, true, 3, axes);  // Our kernel takes them before opset 18 too.
  } else {
    moved.SetAttribute({"pads", InChannelsLastOrder(pads, x.rank)});
  }
  ReplaceByPlanar(node, moved, x.rank);
}

void MoveResize(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const AxisList given = node.Ints("axes");
  const AxisList axes = InTwin(given.empty() ? AxesUpTo(x.rank) : given, x.rank);
  if (axes.empty()) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  moved.SetAttribute({"axes", axes});  // As for Pad.
  ReplaceByPlanar(node, moved, x.rank);
}

// Also Resize of opset 10.
void MoveUpsample(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const std::vector<float> scales = node.Floats("scales");
  const bool has_input = node.input(1) != nullptr;
  if ((has_input ? LengthOf(rewriter, node.input(1)) : std::ssize(scales)) != x.rank) return;
  if (!rewriter.CanRun("Gather")) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  if (has_input) {
    ir::Graph& graph = node.graph();
    ir::Value* order = ListConstant(graph, ToChannelsLast(x.rank));
    moved.SetInput(1, graph.InsertNode(&moved, "Gather", {node.input(1), order})->output());
  } else {
    moved.SetAttribute({"scales", InChannelsLastOrder(scales, x.rank)});
  }
  ReplaceByPlanar(node, moved, x.rank);
}

// `moved` has dropped these planar axes of its input, though not the batch.
void ReplaceWithoutAxes(ir::Node& node, const ir::Node& moved, const AxisList& axes, int rank) {
  const int left = rank - static_cast<int>(axes.size());
  if (left > 2 && std::ranges::count(axes, 1) == 0) return ReplaceByPlanar(node, moved, left);
  ReplaceByValue(node, moved.output());
}

void MoveReduction(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const bool has_one_axis = node.Is("ArgMax") || node.Is("ArgMin");
  const AxisList axes =
      CountedFromFront(has_one_axis ? AxisList{node.Int("axis", 0)} : AxesGiven(node), x.rank);
  if (axes.empty() || std::ranges::count(axes, 0) != 0) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  if (has_one_axis) {
    moved.SetAttribute({"axis", InTwin(axes, x.rank)[0]});
  } else {
    GiveAxes(moved, node.input(1) != nullptr, 1, InTwin(axes, x.rank));
  }
  const bool keeps_axes = !node.Is("Squeeze") && node.Int("keepdims", 1) != 0;
  if (keeps_axes) return ReplaceByPlanar(node, moved, x.rank);
  ReplaceWithoutAxes(node, moved, axes, x.rank);
}

void MoveUnsqueeze(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const AxisList given = AxesGiven(node);
  const int rank = x.rank + static_cast<int>(std::min<size_t>(given.size(), kHighestImageRank));
  const AxisList axes = CountedFromFront(given, rank);
  if (axes.empty() || rank > kHighestImageRank || std::ranges::min(axes) < 2) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  GiveAxes(moved, node.input(1) != nullptr, 1, InTwin(axes, rank));
  ReplaceByPlanar(node, moved, rank);
}

void MoveRowOperator(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  const AxisList axes = InTwin({node.Int("axis", -1)}, x.rank);
  if (axes.empty()) return;
  ir::Node& moved = CopyForTwin(rewriter, node, x);
  moved.SetAttribute({"axis", axes[0]});
  ReplaceByPlanar(node, moved, x.rank);
}

}  // namespace

void MoveAxes(Rewriter& rewriter, ir::Node& node, const Twin& x) {
  if (node.Is("Shape")) return MoveShape(rewriter, node, x);
  if (node.Is("Slice")) return MoveSlice(rewriter, node, x);
  if (node.Is("Pad")) return MovePad(rewriter, node, x);
  if (node.Is("Unsqueeze")) return MoveUnsqueeze(rewriter, node, x);
  // Squeeze drops axes as a reduction does.
  if (node.op_type().starts_with("Reduce") || node.Is("ArgMax") || node.Is("ArgMin") ||
      node.Is("Squeeze")) {
    return MoveReduction(rewriter, node, x);
  }
  // At the end of a network these do better on the planar form: it is smaller before a Resize, and
  // a few classes fill no vector.
  const bool resizes = node.Is("Resize") || node.Is("Upsample");
  const bool is_softmax = (node.Is("Softmax") || node.Is("LogSoftmax")) && node.opset() >= 13;
  if (!(resizes || is_softmax) || !LeadsToConvolution(*node.output())) return;
  if (is_softmax) return MoveRowOperator(rewriter, node, x);
  if (node.Is("Resize") && node.opset() >= 11) return MoveResize(rewriter, node, x);
  MoveUpsample(rewriter, node, x);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
