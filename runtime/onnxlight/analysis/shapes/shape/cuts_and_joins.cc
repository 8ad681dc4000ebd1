// Slice, Split, Concat, and the operators that pad or crop.
#include <algorithm>
#include <limits>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

// Exporters write this or more for "to the end". No size that is a formula reaches it.
constexpr int64_t kFarAway = std::numeric_limits<int32_t>::max();

// Where an index of Slice points, before it is clamped.
Size SlicePosition(const Size& index, const Size& size) {
  if (index.is_number()) {
    const int64_t far = size.is_number() ? size.number() : kFarAway - 1;
    if (index.number() > far) return size;
    if (index.number() < -far) return -1;
  }
  if (SurelyAtMost(0, index)) return index;
  if (SurelyLess(index, 0)) return index + size;
  // As in x[-n:], which is all of x when n is 0.
  if (SurelyAtMost(index, 0)) return index + size * Min(0 - index, 1);
  return {};
}

struct SliceRange {
  Size first;
  Size count;
};

SliceRange RangeOfSlice(const Size& size, const Size& start, const Size& end, int64_t step) {
  const Size from = Max(SlicePosition(start, size), 0);
  const Size to = SlicePosition(end, size);
  const auto steps_in = [&](const Size& span) {
    const int64_t stride = std::abs(std::max(step, -std::numeric_limits<int64_t>::max()));
    return stride == 1 ? Max(span, 0) : FloorDiv(Max(span, 0) - 1, stride) + 1;
  };
  if (step > 0) return {from, steps_in(Min(to, size) - from)};
  // onnxruntime goes back to the first element for such an end, and ONNX gives nothing.
  if (end == kFarAway || end == std::numeric_limits<int64_t>::max()) return {};
  const Size first = Min(from, size - 1);
  return {first, steps_in(first - Max(to, -1))};
}

void Slice(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return;
  std::optional<Sizes> starts = ListArgument(c, "starts", 1, 10);
  std::optional<Sizes> ends = ListArgument(c, "ends", 2, 10);
  std::optional<Integers> listed = NumbersOf(ListArgument(c, "axes", 3, 10));
  if (!c.HasInput(3) && !c.Has("axes")) {
    listed = starts ? std::optional(Iota(starts->size())) : std::nullopt;
  }
  if (!listed) return c.SetShape(0, Sizes(x->size()));
  const size_t count = listed->size();
  if (!starts) starts = Sizes(count);
  if (!ends) ends = Sizes(count);
  const Sizes steps = c.HasInput(4) ? c.List(4).value_or(Sizes(count)) : Sizes(count, 1);
  c.Require(starts->size() == count && ends->size() == count && steps.size() == count,
            {"starts, ends, axes and steps have ", starts->size(), ", ", ends->size(), ", ", count,
             " and ", steps.size(), " entries; expected one length"});

  const std::vector<size_t> axes = c.Axes(*listed, x->size());
  Sizes shape = *x;
  Sizes firsts(count);
  for (size_t i = 0; i < count; ++i) {
    c.Require(steps[i] != 0, {"a step is 0"});
    SliceRange range;
    if (steps[i].is_number()) {
      range = RangeOfSlice(shape[axes[i]], (*starts)[i], (*ends)[i], steps[i].number());
    }
    shape[axes[i]] = range.count;
    firsts[i] = range.first;
  }
  c.SetShape(0, std::move(shape));
  MoveElements(c, 0, [&](Integers& position) {
    for (size_t i = 0; i < count; ++i) {
      const Size source = firsts[i] + steps[i] * position[axes[i]];
      position[axes[i]] = source.is_number() ? source.number() : -1;
    }
  });
}

Sizes EqualParts(RuleContext& c, const Size& size) {
  const auto outputs = static_cast<int64_t>(c.output_count());
  if (c.opset() < 18) return Sizes(outputs, Divided(c, size, outputs, "the axis"));
  c.RequireStrictly(c.Has("num_outputs") || !size.is_number(), {"needs split or num_outputs"});
  // onnxruntime reads -1 as "not given".
  const int64_t given = c.Int("num_outputs", outputs);
  c.RequireStrictly(given != -1, {"num_outputs is -1"});
  const int64_t parts = given != -1 ? given : outputs;
  c.Require(parts >= std::max<int64_t>(outputs, 1),
            {"num_outputs is ", parts, ", and the node has ", outputs, " outputs"});
  // The last parts get what the others leave.
  const Size chunk = CeilDiv(size, parts);
  const auto end_of = [&](int64_t count) {
    return count < parts ? Min(chunk * count, size) : size;
  };
  Sizes sizes;
  for (int64_t i = 0; i < outputs; ++i) sizes.push_back(end_of(i + 1) - end_of(i));
  return sizes;
}

void Split(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return;
  const size_t axis = c.Axis(c.Int("axis", 0), x->size());
  c.RequireStrictly(!c.HasInput(1) || !c.Has("num_outputs"), {"has both split and num_outputs"});
  Sizes sizes = ListArgument(c, "split", 1, 13).value_or(Sizes(c.output_count()));
  if (sizes.empty()) sizes = EqualParts(c, (*x)[axis]);
  c.Require(sizes.size() == c.output_count(),
            {"split has ", sizes.size(), " entries for ", c.output_count(), " outputs"});
  Size offset = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    Sizes shape = *x;
    shape[axis] = sizes[i];
    c.SetShape(i, std::move(shape));
    if (offset.is_number() && !SurelyLess((*x)[axis], offset) && offset.number() >= 0) {
      MoveElements(c, i, [&](Integers& position) { position[axis] += offset.number(); });
    }
    offset = offset + sizes[i];
  }
  if (c.HasInput(1) || c.Has("split")) {
    c.Require(!Clash(offset, (*x)[axis]),
              {"split adds up to ", offset.number(), ", and the axis has ", (*x)[axis].number()});
  }
}

void Concat(RuleContext& c) {
  const int64_t given = c.opset() < 4 ? c.Int("axis", 1) : c.Int("axis");
  SetResult(c, ConcatShape(c, given));
  const Type& result = c.Output(0);
  if (FollowedCount(result).value_or(0) == 0) return;
  const size_t axis = c.Axis(given, result.shape->size());
  const int64_t rows = Product(*result.shape, 0, axis).number();
  Sizes elements;
  for (int64_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < c.input_count(); ++i) {
      const Type& input = c.Input(i);
      const std::optional<size_t> count = FollowedCount(input);
      if (!count || input.element_type != result.element_type) return;
      const size_t length = *count / rows;
      const Sizes all = input.elements != nullptr ? *input.elements : Sizes(*count);
      elements = Joined(std::move(elements), Part(all, row * length, (row + 1) * length));
    }
  }
  SetElements(c, 0, std::move(elements));
}

void Pad(RuleContext& c) {
  const Sizes* x = c.Shape(0);
  if (x == nullptr) return;
  const std::optional<Integers> listed = c.HasInput(3) ? c.Numbers(3) : Iota(x->size());
  if (!listed) return c.SetShape(0, Sizes(x->size()));
  const std::vector<size_t> axes = c.Axes(*listed, x->size());
  const Sizes pads =
      ListArgument(c, c.opset() < 2 ? "paddings" : "pads", 1, 11).value_or(Sizes(2 * axes.size()));
  c.RequireStrictly(c.Input(1).elements == nullptr || c.Input(1).rank() == 1,
                    {"pads must have rank 1"});
  c.Require(pads.size() == 2 * axes.size(),
            {"pads has ", pads.size(), " entries; expected ", 2 * axes.size()});
  Sizes shape = *x;
  for (size_t i = 0; i < axes.size(); ++i) {
    shape[axes[i]] = shape[axes[i]] + (pads[i] + pads[axes.size() + i]);
  }
  c.SetShape(0, std::move(shape));
}

void CenterCropPad(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  Sizes shape = *c.Shape(0);
  const std::vector<size_t> axes = c.Axes(c.Ints("axes", Iota(shape.size())), shape.size());
  const Sizes sizes = c.List(1).value_or(Sizes(axes.size()));
  c.Require(sizes.size() == axes.size(),
            {"shape has ", sizes.size(), " entries for ", axes.size(), " axes"});
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  c.SetShape(0, std::move(shape));
}

bool IsEmpty(const Sizes& shape) { return std::count(shape.begin(), shape.end(), 0) != 0; }

bool FitsBeside(const Sizes& part, const Sizes& shape, size_t joined) {
  for (size_t i = 0; part.size() == shape.size() && i < part.size(); ++i) {
    if (i != joined && Clash(part[i], shape[i])) return false;
  }
  return part.size() == shape.size();
}

}  // namespace

// PyTorch joins an empty tensor of any shape, so runtimes skip one that does not fit.
std::optional<Sizes> ConcatShape(RuleContext& c, int64_t axis, size_t first, size_t step) {
  const Sizes* model = nullptr;
  bool has_unknown_rank = false;
  for (size_t input = first; input < c.input_count(); input += step) {
    const Sizes* part = c.Shape(input);
    has_unknown_rank |= part == nullptr;
    if (part != nullptr && (model == nullptr || (IsEmpty(*model) && !IsEmpty(*part)))) model = part;
  }
  if (model == nullptr || (has_unknown_rank && IsEmpty(*model))) return std::nullopt;
  Sizes shape = *model;
  const size_t joined = c.Axis(axis, shape.size());
  Size total = has_unknown_rank ? Size() : Size(0);
  std::vector<size_t> doubtful;  // Axes on which a part that turns out empty may differ.
  for (size_t input = first; input < c.input_count(); input += step) {
    const Sizes* part = c.Shape(input);
    if (part == nullptr) continue;
    if (IsEmpty(*part) && !IsEmpty(*model) && !FitsBeside(*part, shape, joined)) {
      c.RequireStrictly(false, {"the empty input ", input, " does not fit the others"});
      continue;
    }
    if (part->size() != shape.size()) {
      c.Reject({"the inputs have different ranks"});
      return std::nullopt;
    }
    total = total + (*part)[joined];
    for (size_t i = 0; i < shape.size(); ++i) {
      if (i == joined || shape[i] == (*part)[i]) continue;
      shape[i] = c.Merge(shape[i], (*part)[i], "an axis that is not joined");
      if (c.options().covers_empty_tensors) doubtful.push_back(i);
    }
  }
  shape[joined] = doubtful.empty() ? total : Size();
  for (const size_t i : doubtful) shape[i] = {};
  return shape;
}

void AddCutAndJoinRules(RuleSet rules) {
  rules.Add("Slice", Slice);
  rules.Add("Split", Split);
  rules.Add("Concat", Concat);
  rules.Add("Pad", Pad);
  rules.Add("CenterCropPad", CenterCropPad);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
