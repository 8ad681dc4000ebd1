// Operators that resample an image or regions of it, and those that detect or decode one.
#include <algorithm>
#include <cmath>

#include "onnxlight/analysis/shapes/families.h"

namespace ONNX_LIGHT_NAMESPACE::analysis {
namespace {

Size Scaled(const Size& size, double scale) {
  if (!(scale > 0 && scale < 0x1p31)) return {};
  if (size.is_number()) {
    const double exact = scale * static_cast<double>(size.number());
    if (exact >= 0x1p62) return {};
    // Runtimes multiply in float, so that 10 * 0.7f is 7.
    return static_cast<int64_t>(exact < 0x1p23 ? static_cast<float>(exact) : exact);
  }
  // Only these products are never rounded: by a few eighths, or by a power of 2.
  if (const double eighths = scale * 8; eighths == std::floor(eighths)) {
    return FloorDiv(size * static_cast<int64_t>(eighths), 8);
  }
  int exponent = 0;
  if (std::frexp(scale, &exponent) != 0.5 || exponent < -30) return {};
  return FloorDiv(size, int64_t{1} << (1 - exponent));
}

void ApplyScales(RuleContext& c, const std::optional<std::vector<double>>& scales,
                 const std::vector<size_t>& axes) {
  Sizes shape = *c.Shape(0);
  if (scales) {
    c.Require(scales->size() == axes.size(),
              {"scales has ", scales->size(), " entries for ", axes.size(), " axes"});
  }
  for (size_t i = 0; i < axes.size(); ++i) {
    c.RequireToRun(!scales || (*scales)[i] > 0, {"scales must be positive"});
    shape[axes[i]] = scales ? Scaled(shape[axes[i]], (*scales)[i]) : Size();
  }
  c.SetShape(0, std::move(shape));
}

// All axes get the smallest or the largest of the scales that `sizes` asks for.
Sizes KeepingAspectRatio(const Sizes& before, const Sizes& sizes, bool is_not_larger) {
  std::vector<double> scales;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!before[i].is_number() || !sizes[i].is_number() || before[i] == 0)
      return Sizes(sizes.size());
    scales.push_back(static_cast<double>(sizes[i].number()) /
                     static_cast<double>(before[i].number()));
  }
  std::sort(scales.begin(), scales.end());
  Sizes after;
  for (const Size& size : before) {
    const double scale = is_not_larger ? scales.front() : scales.back();
    const double exact = scale * static_cast<double>(size.number()) + 0.5;
    after.push_back(std::abs(exact) < 0x1p53 ? Size(static_cast<int64_t>(exact)) : Size());
  }
  return after;
}

void ApplySizes(RuleContext& c, std::string_view policy, const std::vector<size_t>& axes) {
  Sizes shape = *c.Shape(0);
  Sizes sizes = ShapeArgument(c, 3).value_or(Sizes(axes.size()));
  c.Require(sizes.size() == axes.size(),
            {"sizes has ", sizes.size(), " entries for ", axes.size(), " axes"});
  if (policy != "stretch") {
    Sizes before;
    for (const size_t axis : axes) before.push_back(shape[axis]);
    sizes = KeepingAspectRatio(before, sizes, policy == "not_larger");
  }
  for (size_t i = 0; i < axes.size(); ++i) shape[axes[i]] = sizes[i];
  c.SetShape(0, std::move(shape));
}

// Also Resize of opset 10.
void Upsample(RuleContext& c) {
  if (c.Shape(0) == nullptr) return;
  std::optional<std::vector<double>> scales = c.Input(1).Reals();
  if (const AttributeProto* listed = c.Attribute("scales")) {
    scales.emplace(listed->floats().begin(), listed->floats().end());
  } else if (c.Has("height_scale")) {
    scales = {1, 1, c.Float("height_scale", 1), c.Float("width_scale", 1)};
  }
  const size_t rank = c.Shape(0)->size();
  ApplyScales(c, scales, c.Axes(Iota(rank), rank));
}

void Resize(RuleContext& c) {
  if (c.opset() < 11) return Upsample(c);
  if (c.Shape(0) == nullptr) return;
  const size_t rank = c.Shape(0)->size();
  const Integers listed = c.Ints("axes");
  const std::vector<size_t> axes = c.Axes(listed.empty() ? Iota(rank) : listed, rank);
  const std::string_view policy = c.String("keep_aspect_ratio_policy", "stretch");
  c.Require(policy == "stretch" || policy == "not_larger" || policy == "not_smaller",
            {"keep_aspect_ratio_policy is ", utils::Quoted(policy)});
  // An empty tensor stands for an input that is left out.
  const auto may_be_given = [&](size_t i) { return c.HasInput(i) && c.Input(i).size(0) != 0; };
  const auto is_given = [&](size_t i) { return SurelyLess(0, c.Input(i).size(0)); };
  const Wording message = {"needs either scales or sizes, and not both"};
  if ((!may_be_given(2) && !may_be_given(3)) || (is_given(2) && is_given(3))) {
    return c.opset() < 13 ? c.RequireToRun(false, message) : c.Fail(message);
  }
  if (is_given(3) || !may_be_given(2)) return ApplySizes(c, policy, axes);
  c.RequireStrictly(policy == "stretch", {"keep_aspect_ratio_policy needs sizes"});
  ApplyScales(c, c.Input(2).Reals(), axes);
}

void GridSample(RuleContext& c) {
  const int rank = std::max(c.Input(0).rank(), c.Input(1).rank());
  if (rank < 0) return;
  c.Require(rank >= 3, {"the input has rank ", rank, "; expected at least 3"});
  const Sizes x = c.Shape(0, rank);
  Sizes grid(rank);
  grid.front() = x[0];
  grid.back() = rank - 2;
  grid = c.Match(1, grid);
  c.SetShape(0, Joined({grid[0], x[1]}, Part(grid, 1, rank - 1)));
}

void AffineGrid(RuleContext& c) {
  const std::optional<Sizes> size = ShapeArgument(c, 1);
  if (!size) return;
  c.Require(size->size() == 4 || size->size() == 5,
            {"size has ", size->size(), " entries; expected 4 or 5"});
  c.SetShape(0, Joined(Joined({size->front()}, Part(*size, 2)), {size->size() - 2}));
}

void RoiAlign(RuleContext& c) {
  const Size regions = c.Match(2, {c.Match(1, {{}, 4})[0]})[0];
  c.SetShape(0, {regions, c.Shape(0, 4)[1], c.Int("output_height", 1), c.Int("output_width", 1)});
}

void MaxRoiPool(RuleContext& c) {
  const Integers pooled = c.Ints("pooled_shape");
  c.Require(pooled.size() == 2 && pooled[0] > 0 && pooled[1] > 0,
            {"pooled_shape must hold two positive sizes"});
  c.SetShape(0, {c.Match(1, {{}, 5})[0], c.Shape(0, 4)[1], pooled[0], pooled[1]});
}

void ImageDecoder(RuleContext& c) {
  c.Shape(0, 1);
  c.SetShape(0, {{}, {}, c.String("pixel_format", "RGB") == "Grayscale" ? 1 : 3});
}

}  // namespace

void AddSamplingRules(RuleSet rules) {
  rules.Add("Resize", Resize);
  rules.Add("Upsample", Upsample);
  rules.Add("GridSample", GridSample);
  rules.Add("AffineGrid", AffineGrid);
  rules.Add("RoiAlign", RoiAlign);
  rules.Add("MaxRoiPool", MaxRoiPool);
  rules.Add("NonMaxSuppression", [](RuleContext& c) { c.SetShape(0, {{}, 3}); });
  rules.Add("ImageDecoder", ImageDecoder);
}

}  // namespace ONNX_LIGHT_NAMESPACE::analysis
