// Makes one node of two that only move elements or change their type.
#include <algorithm>
#include <numeric>

#include "onnxlight/passes/settled/simplifier.h"

namespace ONNX_LIGHT_NAMESPACE::passes::settled {
namespace {

using analysis::Sizes;

bool FeedsOnly(const ir::Node& producer, const ir::Node& reader) {
  return producer.output()->sole_user() == &reader;
}

// The positions of the 1s that `longer` has over `shorter`, if that is all that they differ in.
std::optional<Integers> InsertedAxes(const Sizes& shorter, const Sizes& longer) {
  Integers axes;
  size_t next = 0;
  for (size_t axis = 0; axis < longer.size(); ++axis) {
    if (next < shorter.size() && SurelyEqual(shorter[next], longer[axis])) {
      ++next;
    } else if (longer[axis] == 1) {
      axes.push_back(static_cast<int64_t>(axis));
    } else {
      return std::nullopt;
    }
  }
  if (next != shorter.size()) return std::nullopt;
  return axes;
}

// Replaces the node by one that gives the elements of `source` the shape of its output.
bool ReplaceByView(const Simplifier& simplifier, ir::Node& node, ir::Value* source) {
  const Sizes* from = simplifier.ShapeOf(source);
  const Sizes* to = simplifier.ShapeOf(node.output());
  if (to == nullptr) return false;
  if (simplifier.HaveOneShape(source, node.output()) && simplifier.Bypass(node, source))
    return true;
  ir::Graph& graph = node.graph();
  if (const std::optional<Integers> target = ReshapeTarget(from, *to)) {
    graph.ReplaceNode(&node, "Reshape", {source, ListFor(node, *target)});
    return true;
  }
  if (from == nullptr) return false;
  const bool grows = from->size() < to->size();
  const std::optional<Integers> axes = grows ? InsertedAxes(*from, *to) : InsertedAxes(*to, *from);
  if (!axes || axes->empty()) return false;
  const char* op_type = grows ? "Unsqueeze" : "Squeeze";
  if (node.opset() >= 13) {
    graph.ReplaceNode(&node, op_type, {source, ListFor(node, *axes)});
  } else {
    graph.ReplaceNode(&node, op_type, {source}, {{"axes", *axes}});
  }
  return true;
}

bool MergeViews(const Simplifier& simplifier, const ir::Node& first, ir::Node& second) {
  // A target without a 0 says the same whatever shape the input has.
  if (second.Is("Reshape")) {
    const std::optional<Integers> target = simplifier.NumbersIn(second.input(1));
    if (second.Int("allowzero", 0) != 0 || (target && std::ranges::count(*target, 0) == 0)) {
      ReplaceInput(second, 0, first.input(0));
      return true;
    }
  }
  return FeedsOnly(first, second) && ReplaceByView(simplifier, second, first.input(0));
}

Integers Picked(const Integers& numbers, const Integers& positions) {
  Integers picked;
  for (const int64_t position : positions) picked.push_back(numbers[static_cast<size_t>(position)]);
  return picked;
}

bool MergeTransposes(const Simplifier& simplifier, const ir::Node& first, ir::Node& second) {
  const std::optional<Integers> inner = OrderOf(simplifier, first);
  const std::optional<Integers> outer = OrderOf(simplifier, second);
  if (!inner || !outer || inner->size() != outer->size() || inner->empty()) return false;
  second.SetAttribute({"perm", Picked(*inner, *outer)});
  ReplaceInput(second, 0, first.input(0));
  return true;
}

// For each axis of `coarse`, the adjacent axes of `fine` that it is made of.
std::optional<std::vector<Integers>> GroupAxes(const Sizes& coarse, const Sizes& fine) {
  std::vector<Integers> groups;
  size_t next = 0;
  for (const analysis::Size& size : coarse) {
    Integers& group = groups.emplace_back();
    for (analysis::Size product = 1; !SurelyEqual(product, size); ++next) {
      if (next == fine.size()) return std::nullopt;
      product = product * fine[next];
      group.push_back(static_cast<int64_t>(next));
    }
  }
  for (; next < fine.size(); ++next) {
    if (fine[next] != 1 || groups.empty()) return std::nullopt;
    groups.back().push_back(static_cast<int64_t>(next));
  }
  return groups;
}

Integers JoinedInOrder(const std::vector<Integers>& groups, const Integers& order) {
  Integers axes;
  for (const int64_t index : order) {
    const Integers& group = groups[static_cast<size_t>(index)];
    axes.insert(axes.end(), group.begin(), group.end());
  }
  return axes;
}

Integers Inverse(const Integers& order) {
  Integers inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    inverse[static_cast<size_t>(order[i])] = static_cast<int64_t>(i);
  }
  return inverse;
}

Sizes PickedSizes(const Sizes& sizes, const Integers& axes) {
  Sizes picked;
  for (const int64_t axis : axes) picked.push_back(sizes[static_cast<size_t>(axis)]);
  return picked;
}

// Two Transposes become one if the view between them only splits axes, or only joins them.
bool MergeAcrossView(Simplifier& simplifier, const ir::Node& view, ir::Node& second) {
  const ir::Node* first = simplifier.PlainProducer(view, 0, "Transpose");
  if (first == nullptr || !FeedsOnly(*first, view) || !FeedsOnly(view, second)) return false;
  ir::Value* source = first->input(0);
  const Sizes* before = simplifier.ShapeOf(view.input(0));
  const Sizes* after = simplifier.ShapeOf(view.output());
  const Sizes* result = simplifier.ShapeOf(second.output());
  const std::optional<Integers> inner = OrderOf(simplifier, *first);
  const std::optional<Integers> outer = OrderOf(simplifier, second);
  if (before == nullptr || after == nullptr || result == nullptr || !inner || !outer ||
      inner->size() != before->size() || inner->empty() || outer->empty()) {
    return false;
  }
  ir::Graph& graph = second.graph();
  if (const auto pieces = GroupAxes(*before, *after)) {
    const Integers stored = JoinedInOrder(*pieces, Inverse(*inner));
    if (const auto target =
            ReshapeTarget(simplifier.ShapeOf(source), PickedSizes(*after, stored))) {
      ir::Value* split = simplifier.Insert(second, "Reshape", {source, ListFor(second, *target)});
      graph.ReplaceNode(&second, "Transpose", {split}, {{"perm", Picked(Inverse(stored), *outer)}});
      return true;
    }
  }
  if (const auto parts = GroupAxes(*after, *before)) {
    const Integers moved = JoinedInOrder(*parts, *outer);
    const Sizes moved_shape = PickedSizes(*before, moved);
    if (const auto target = ReshapeTarget(&moved_shape, *result)) {
      ir::Value* turned =
          simplifier.Insert(second, "Transpose", {source}, {{"perm", Picked(*inner, moved)}});
      graph.ReplaceNode(&second, "Reshape", {turned, ListFor(second, *target)});
      return true;
    }
  }
  return false;
}

// The starts, ends, axes and steps of a Slice, with no axis negative.
std::optional<std::array<Integers, 4>> CutsOf(const Simplifier& simplifier, const ir::Node& slice) {
  const std::optional<Integers> starts = simplifier.NumbersIn(slice.input(1));
  if (!starts || slice.input(2) == nullptr) return std::nullopt;
  std::array<Integers, 4> cuts = {
      *starts, {}, Integers(starts->size()), Integers(starts->size(), 1)};
  std::iota(cuts[2].begin(), cuts[2].end(), 0);
  for (size_t i = 1; i < cuts.size(); ++i) {
    if (slice.input(i + 1) == nullptr) continue;
    const std::optional<Integers> given = simplifier.NumbersIn(slice.input(i + 1));
    if (!given || given->size() != starts->size()) return std::nullopt;
    cuts[i] = *given;
  }
  const int rank = simplifier.TypeOf(slice.input(0)).rank();
  for (int64_t& axis : cuts[2]) {
    if (axis < 0 && (rank < 0 || axis < -rank)) return std::nullopt;
    if (axis < 0) axis += rank;
  }
  return cuts;
}

bool MergeSlices(const Simplifier& simplifier, const ir::Node& first, ir::Node& second) {
  const auto inner = CutsOf(simplifier, first);
  const auto outer = CutsOf(simplifier, second);
  if (!inner || !outer) return false;
  const Integers& cut_axes = (*inner)[2];
  if (std::ranges::find_first_of(cut_axes, (*outer)[2]) != cut_axes.end()) return false;
  // Only worth it if the first goes, which it also does if all its readers are such Slices.
  const auto is_slice = [](const ir::Use& use) { return use.node->Is("Slice") && use.index == 0; };
  constexpr size_t kMostReaders = 8;
  const std::span<const ir::Use> uses = first.output()->uses();
  if (uses.size() > kMostReaders || !std::ranges::all_of(uses, is_slice)) return false;
  std::vector<ir::Value*> inputs = {first.input(0)};
  for (size_t i = 0; i < inner->size(); ++i) {
    Integers both = (*inner)[i];
    both.insert(both.end(), (*outer)[i].begin(), (*outer)[i].end());
    inputs.push_back(ListFor(second, both));
  }
  second.graph().ReplaceNode(&second, "Slice", inputs);
  return true;
}

bool MergeConcats(const Simplifier& simplifier, ir::Node& concat) {
  // Each merge copies the list, which would take quadratic time over a long chain.
  constexpr size_t kMostParts = 64;
  const int rank = simplifier.TypeOf(concat.output()).rank();
  const auto axis_of = [&](const ir::Node& node) {
    const int64_t axis = node.Int("axis", 0);
    return axis < 0 && rank > 0 ? axis + rank : axis;
  };
  const std::vector<ir::Value*> before = concat.inputs();
  std::vector<ir::Value*> parts;
  for (size_t i = 0; i < before.size(); ++i) {
    const ir::Node* inner = simplifier.PlainProducer(concat, i, "Concat");
    if (inner != nullptr && FeedsOnly(*inner, concat) && axis_of(*inner) == axis_of(concat) &&
        inner->inputs().size() <= kMostParts) {
      parts.insert(parts.end(), inner->inputs().begin(), inner->inputs().end());
    } else {
      parts.push_back(before[i]);
    }
  }
  if (parts == before) return false;
  concat.SetInputs(parts);
  for (ir::Value* part : before) concat.graph().RemoveIfUnused(part);
  return true;
}

// Whether each value of one type is a value of the other.
bool HoldsAllOf(int32_t wide, int32_t narrow) {
  using tensors::Category;
  const tensors::DataTypeInfo& to = tensors::InfoOf(wide);
  const tensors::DataTypeInfo& from = tensors::InfoOf(narrow);
  if (to.bits < 16 || from.bits == 0 || to.category == Category::kComplex) return false;
  if (from.category == Category::kBoolean) return true;
  if (from.category == Category::kReal) {
    return to.category == Category::kReal && from.bits >= 16 && to.bits > from.bits;
  }
  const bool keeps_sign = to.category == Category::kSigned ||
                          (to.category == Category::kUnsigned && from.category == to.category);
  return keeps_sign && from.category != Category::kComplex && from.bits >= 8 && to.bits > from.bits;
}

bool MergeCasts(const Simplifier& simplifier, const ir::Node& first, ir::Node& second) {
  const int32_t source_type = simplifier.TypeOf(first.input(0)).element_type;
  if (!HoldsAllOf(static_cast<int32_t>(first.Int("to", 0)), source_type) ||
      second.Int("to", 0) == TensorProto::STRING) {
    return false;
  }
  ReplaceInput(second, 0, first.input(0));
  return true;
}

// The axes of a node that has them as an attribute or as its second input: sorted, none negative.
std::optional<Integers> AxesOf(const Simplifier& simplifier, const ir::Node& node, int rank) {
  std::optional<Integers> axes =
      node.input(1) != nullptr ? simplifier.NumbersIn(node.input(1)) : node.Ints("axes");
  if (!axes || axes->empty()) return std::nullopt;
  for (int64_t& axis : *axes) {
    if (axis < 0) axis += rank;
  }
  std::ranges::sort(*axes);
  return axes;
}

// A reduction or a Gather can keep the axis that an Unsqueeze behind it puts back.
bool KeepAxes(const Simplifier& simplifier, ir::Node& first, ir::Node& unsqueeze) {
  const int rank = simplifier.TypeOf(first.input(0)).rank();
  const std::optional<Integers> axes = AxesOf(simplifier, unsqueeze, rank);
  if (!axes || rank != simplifier.TypeOf(unsqueeze.output()).rank() || rank < 0 ||
      !FeedsOnly(first, unsqueeze)) {
    return false;
  }
  ir::Graph& graph = first.graph();
  if (first.Is("Gather")) {
    const int64_t axis = first.Int("axis", 0);
    const std::optional<Integers> index = simplifier.NumbersIn(first.input(1));
    if (!index || first.input(1)->constant()->dims_size() != 0 ||
        *axes != Integers{axis < 0 ? axis + rank : axis}) {
      return false;
    }
    graph.ReplaceNode(&unsqueeze, "Gather", {first.input(0), ListFor(unsqueeze, *index)},
                      first.attributes());
    return true;
  }
  if (first.Int("keepdims", 1) != 0 || AxesOf(simplifier, first, rank) != axes) return false;
  ir::Node* kept =
      graph.ReplaceNode(&unsqueeze, first.op_type(), first.inputs(), first.attributes());
  kept->SetAttribute({"keepdims", 1});
  return true;
}

}  // namespace

bool MergeWithProducer(Simplifier& simplifier, ir::Node& node) {
  if (node.Is("Concat")) return MergeConcats(simplifier, node);
  const bool is_view = IsView(simplifier, node);
  if (!is_view && !node.Is("Transpose") && !node.Is("Slice") && !node.Is("Cast")) return false;
  ir::Node* first = simplifier.PlainProducer(node, 0);
  if (first == nullptr) return false;
  if (first->op_type() == node.op_type()) {
    if (node.Is("Transpose")) return MergeTransposes(simplifier, *first, node);
    if (node.Is("Slice")) return MergeSlices(simplifier, *first, node);
    if (node.Is("Cast")) return MergeCasts(simplifier, *first, node);
  }
  if (IsView(simplifier, *first)) {
    if (is_view && MergeViews(simplifier, *first, node)) return true;
    return node.Is("Transpose") && MergeAcrossView(simplifier, *first, node);
  }
  const bool drops_axes = first->Is("Gather") || first->op_type().starts_with("Reduce");
  return node.Is("Unsqueeze") && drops_axes && KeepAxes(simplifier, *first, node);
}

}  // namespace ONNX_LIGHT_NAMESPACE::passes::settled
