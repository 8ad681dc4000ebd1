// The arguments of Resize and Upsample, in all their forms.
#include <algorithm>
#include <cmath>
#include <vector>

#include "onnxlight/kernels/sampling/parts.h"
#include "onnxlight/kernels/sampling/resampler.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class AspectPolicy : uint8_t { kStretch, kNotLarger, kNotSmaller };

using ResizedAxes = std::vector<ResizedAxis>;

ResizedAxes ListAxes(const Tensor& x, const Shape& listed) {
  ResizedAxes axes;
  for (const int64_t axis : listed.empty() ? FirstAxes(x.rank()) : Axes(listed, x.rank())) {
    axes.push_back({.axis = static_cast<int>(axis), .input = x.dim(axis)});
  }
  return axes;
}

void ApplyScales(const Tensor& scales, ResizedAxes& axes) {
  RequireType(scales, kFloat, "scales");
  RequireSize(scales, std::ssize(axes), "scales");
  const auto* next = scales.Data<float>();
  for (ResizedAxis& axis : axes) {
    const float scale = *next++;
    Require(scale > 0 && std::isfinite(scale), {"scales must be positive and finite"});
    axis.scale = scale;
    const double exact = axis.scale * static_cast<double>(axis.input);
    // Rounded to float first, so that 10 * 0.7f is 7, as in onnxruntime.
    axis.output = NumberCast<int64_t>(exact < 0x1p23 ? static_cast<float>(exact) : exact);
  }
}

void ApplySizes(const Tensor& given, AspectPolicy policy, ResizedAxes& axes) {
  RequireSize(given, std::ssize(axes), "sizes");
  const Shape sizes = ReadInts(given, "sizes");
  double common = policy == AspectPolicy::kNotLarger ? HUGE_VAL : 0;
  int next = 0;
  for (ResizedAxis& axis : axes) {
    axis.output = sizes[next++];
    Require(axis.output >= 0, {"sizes holds the negative ", axis.output});
    Require(axis.input > 0 || axis.output == 0, {"axis ", axis.axis, " is empty, and cannot grow"});
    if (axis.input == 0) continue;
    axis.scale = static_cast<double>(axis.output) / static_cast<double>(axis.input);
    common = policy == AspectPolicy::kNotLarger ? std::min(common, axis.scale)
                                                : std::max(common, axis.scale);
  }
  if (policy == AspectPolicy::kStretch) return;
  for (ResizedAxis& axis : axes) {
    axis.scale = common;
    axis.output = NumberCast<int64_t>(common * static_cast<double>(axis.input) + 0.5);
  }
}

void ApplyRoi(const Tensor& roi, ResizedAxes& axes) {
  RequireSize(roi, 2 * std::ssize(axes), "roi");
  const auto bounds = roi.Values<double>();
  for (size_t i = 0; i < axes.size(); ++i) {
    axes[i].roi_start = bounds[i];
    axes[i].roi_end = bounds[axes.size() + i];
  }
}

void SetResized(RuntimeContext& rt, const Resampler& resampler, ResizedAxes& axes) {
  const Tensor& x = rt.Input(0);
  Shape shape = x.shape();
  for (const ResizedAxis& axis : axes) shape[axis.axis] = axis.output;
  if (shape.ElementCount() == 0) return rt.SetOutput(0, rt.Allocate(x.type(), shape));
  // An output past the memory limit is refused before any pass has run.
  rt.Allocate(x.type() == kString ? kUint8 : x.type(), shape);
  std::erase_if(axes, [](const ResizedAxis& axis) {
    return axis.scale == 1 && axis.input == axis.output && axis.roi_start == 0 && axis.roi_end == 1;
  });
  rt.SetOutput(0, resampler.Run(rt, x, axes));
}

// Also Resize of opset 10.
class Upsample final : public KernelBase {
 public:
  Upsample(Attributes& attrs, int opset) {
    const bool is_linear = attrs.Choice("mode", {"nearest", "linear", "bilinear"}) != 0;
    resampler_.mode = is_linear ? Interpolation::kLinear : Interpolation::kNearest;
    CheckArity(attrs.node(), {opset < 9 ? 1 : 2, opset < 9 ? 1 : 2});
    if (opset >= 9) return;
    std::vector<float> scales = attrs.Floats("scales");
    if (opset < 7 && scales.empty())
      scales = {1, 1, attrs.Float("height_scale"), attrs.Float("width_scale")};
    scales_ = Tensor::Of<float>({std::ssize(scales)}, scales);
  }

  void Run(RuntimeContext& rt) override {
    ResizedAxes axes = ListAxes(rt.Input(0), {});
    ApplyScales(rt.HasInput(1) ? rt.Input(1) : scales_, axes);
    SetResized(rt, resampler_, axes);
  }

 private:
  Resampler resampler_;
  Tensor scales_;
};

Rounding ReadRounding(Attributes& attrs) {
  // onnxruntime takes "" for the rule of opset 10.
  if (attrs.String("nearest_mode", "unset").empty()) return Rounding::kByDirection;
  return attrs.Choice<Rounding>("nearest_mode",
                                {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"});
}

class Resize final : public KernelBase {
 public:
  explicit Resize(Attributes& attrs)
      : resampler_{.mode = attrs.Choice<Interpolation>("mode", {"nearest", "linear", "cubic"}),
                   .coordinates = attrs.Choice<CoordinateMode>(
                       "coordinate_transformation_mode",
                       {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners",
                        "asymmetric", "tf_half_pixel_for_nn", "tf_crop_and_resize"}),
                   .rounding = ReadRounding(attrs),
                   .antialias = attrs.Bool("antialias", false),
                   .exclude_outside = attrs.Bool("exclude_outside", false),
                   .cubic_a = attrs.Float("cubic_coeff_a", -0.75F),
                   .extrapolation = attrs.Float("extrapolation_value", 0)},
        policy_(attrs.Choice<AspectPolicy>("keep_aspect_ratio_policy",
                                           {"stretch", "not_larger", "not_smaller"})),
        axes_(attrs.Ints("axes")) {}

  void Run(RuntimeContext& rt) override {
    const auto is_given = [&](int input) { return rt.HasInput(input) && !rt.Input(input).empty(); };
    Require(is_given(2) != is_given(3), {"needs either scales or sizes, and not both"});
    ResizedAxes axes = ListAxes(rt.Input(0), axes_);
    if (is_given(2)) {
      ApplyScales(rt.Input(2), axes);
    } else {
      ApplySizes(rt.Input(3), policy_, axes);
    }
    if (resampler_.coordinates == CoordinateMode::kCropAndResize && is_given(1)) {
      ApplyRoi(InputAs<double>(rt, 1), axes);
    }
    SetResized(rt, resampler_, axes);
  }

 private:
  Resampler resampler_;
  AspectPolicy policy_;
  Shape axes_;
};

KernelBase* MakeResize(Attributes& attrs, RuntimeContext& rt) {
  if (rt.opset() < 11) return new Upsample(attrs, rt.opset());
  return new Resize(attrs);
}

}  // namespace

void RegisterResize() {
  Register<Upsample>("Upsample", {1, 2});
  Register("Resize", KernelFactory{{1, 4}, MakeResize});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
