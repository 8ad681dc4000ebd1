#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

using AutoPad = WindowAttributes::AutoPad;

// A sum of a few lengths under this cannot overflow.
constexpr int64_t kMaxLength = int64_t{1} << 58;

int64_t Bounded(int64_t value, int64_t least, const char* what) {
  Require(value >= least, {what, " has ", value, ", and must be at least ", least});
  Require(value <= kMaxLength, {what, " has ", value, ", which is too large"});
  return value;
}

void CheckLength(const Shape& list, int length, const char* what) {
  Require(list.empty() || list.rank() == length,
          {what, " has ", list.rank(), " entries; expected ", length});
}

int64_t Entry(const Shape& list, int index, int64_t least, const char* what) {
  return list.empty() ? least : Bounded(list[index], least, what);
}

int64_t Extent(const WindowAxis& axis) {
  return Bounded(CheckedMul(axis.kernel - 1, axis.dilation), 0, "the dilated kernel") + 1;
}

int SpatialRank(const Shape& x) {
  Require(x.rank() >= 3, {"the input has rank ", x.rank(), "; expected at least 3"});
  return x.rank() - 2;
}

Shape KernelOf(const Shape& x, const Shape& weights, const Shape& kernel_shape) {
  Require(weights.rank() == SpatialRank(x) + 2,
          {"the weights have rank ", weights.rank(), " and the input has rank ", x.rank()});
  Shape kernel = weights.Slice(2, weights.rank());
  if (!kernel_shape.empty() && kernel_shape != kernel) {
    Fail({"kernel_shape ", kernel_shape.ToString(), " is not that of the weights, ",
          kernel.ToString()});
  }
  return kernel;
}

// All but the lengths of the two sides.
Window Outline(const WindowAttributes& attrs, int rank, const Shape& kernel) {
  Require(kernel.rank() == rank, {"the kernel has ", kernel.rank(), " axes; expected ", rank});
  CheckLength(attrs.strides, rank, "strides");
  CheckLength(attrs.dilations, rank, "dilations");
  CheckLength(attrs.pads, 2 * rank, "pads");
  Window window;
  window.axes.resize(rank);
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = window.axes[i];
    axis.kernel = Entry(kernel, i, 1, "the kernel");
    axis.stride = Entry(attrs.strides, i, 1, "strides");
    axis.dilation = Entry(attrs.dilations, i, 1, "dilations");
    if (attrs.auto_pad == AutoPad::kNotSet) {
      axis.pad_begin = Entry(attrs.pads, i, 0, "pads");
      axis.pad_end = Entry(attrs.pads, rank + i, 0, "pads");
    }
  }
  return window;
}

bool IsSame(AutoPad mode) { return mode == AutoPad::kSameUpper || mode == AutoPad::kSameLower; }

void SplitPadding(int64_t total, AutoPad mode, WindowAxis& axis) {
  total = std::max<int64_t>(total, 0);
  axis.pad_begin = mode == AutoPad::kSameUpper ? total / 2 : total - total / 2;
  axis.pad_end = total - axis.pad_begin;
}

Shape Lengths(const Window& window, Shape leading, int64_t WindowAxis::*length) {
  for (const WindowAxis& axis : window.axes) leading.push_back(axis.*length);
  return leading;
}

void CountSizes(Window& window) {
  window.image_size = Lengths(window, {}, &WindowAxis::image).ElementCount();
  window.position_count = Lengths(window, {}, &WindowAxis::positions).ElementCount();
  window.tap_count = Lengths(window, {}, &WindowAxis::kernel).ElementCount();
}

int64_t CountPositions(const WindowAxis& axis, bool ceil_mode) {
  const int64_t padded = axis.image + axis.pad_begin + axis.pad_end;
  const int64_t room = padded - Extent(axis) + (ceil_mode ? axis.stride - 1 : 0);
  // As in onnxruntime, the quotient is truncated, so a window that overhangs a small image by less
  // than its stride still counts.
  const bool truncates = !ceil_mode && axis.image > 0;
  const int64_t count = truncates ? room / axis.stride + 1 : (room + axis.stride) / axis.stride;
  Require(truncates ? count >= 0 : room >= -axis.stride,
          {"a window of ", Extent(axis), " does not fit a padded input of ", padded});
  // Rounding up never adds a window that starts past the image.
  const bool starts_past = count > 0 && axis.Pixel(count - 1, 0) >= axis.image;
  return ceil_mode && starts_past ? count - 1 : count;
}

Window SlideKernel(const WindowAttributes& attrs, const Shape& x, const Shape& kernel) {
  Window window = Outline(attrs, SpatialRank(x), kernel);
  for (int i = 0; i < window.rank(); ++i) {
    WindowAxis& axis = window.axes[i];
    axis.image = Bounded(x[i + 2], 0, "the image");
    if (IsSame(attrs.auto_pad)) {
      axis.positions = CeilDiv(axis.image, axis.stride);
      SplitPadding((axis.positions - 1) * axis.stride + Extent(axis) - axis.image, attrs.auto_pad,
                   axis);
    } else {
      axis.positions = CountPositions(axis, attrs.ceil_mode);
    }
  }
  CountSizes(window);
  return window;
}

}  // namespace

Shape Window::ImageShape(int64_t batch, int64_t channels) const {
  return Lengths(*this, {batch, channels}, &WindowAxis::image);
}

Shape Window::PositionsShape(int64_t batch, int64_t channels) const {
  return Lengths(*this, {batch, channels}, &WindowAxis::positions);
}

bool Window::IsPointwise() const {
  return std::all_of(axes.begin(), axes.end(), [](const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad_begin == 0 &&
           axis.image == axis.positions;
  });
}

WindowAttributes WindowAttributes::OfConv(Attributes& attrs) {
  WindowAttributes window;
  // Some exporters write "" for NOTSET.
  if (!attrs.String("auto_pad", "").empty()) {
    window.auto_pad =
        attrs.Choice<AutoPad>("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"});
  }
  window.kernel_shape = attrs.Ints("kernel_shape");
  window.strides = attrs.Ints("strides");
  window.dilations = attrs.Ints("dilations");
  window.pads = attrs.Ints("pads");
  return window;
}

WindowAttributes WindowAttributes::OfConvTranspose(Attributes& attrs) {
  WindowAttributes window = OfConv(attrs);
  window.output_padding = attrs.Ints("output_padding");
  window.output_shape = attrs.Ints("output_shape");
  return window;
}

WindowAttributes WindowAttributes::OfPool(Attributes& attrs) {
  WindowAttributes window = OfConv(attrs);
  Require(!window.kernel_shape.empty(), {"kernel_shape is missing"});
  window.ceil_mode = attrs.Bool("ceil_mode", false);
  return window;
}

Window WindowAttributes::Slide(const Shape& x, const Shape& weights) const {
  Window window = SlideKernel(*this, x, KernelOf(x, weights, kernel_shape));
  // To a convolution, what a window overhangs is padding.
  for (WindowAxis& axis : window.axes) {
    if (axis.positions != 1) continue;
    axis.pad_end = std::max(axis.pad_end, Extent(axis) - axis.pad_begin - axis.image);
  }
  return window;
}

Window WindowAttributes::Slide(const Shape& x) const { return SlideKernel(*this, x, kernel_shape); }

Window WindowAttributes::SlideTransposed(const Shape& x, const Shape& weights) const {
  const int rank = SpatialRank(x);
  Window window = Outline(*this, rank, KernelOf(x, weights, kernel_shape));
  CheckLength(output_padding, rank, "output_padding");
  // It may start with the batch and the channels.
  const int skipped = output_shape.rank() == rank + 2 ? 2 : 0;
  CheckLength(output_shape, rank + skipped, "output_shape");
  for (int i = 0; i < rank; ++i) {
    WindowAxis& axis = window.axes[i];
    axis.positions = x[i + 2];
    const int64_t spread = Bounded(CheckedMul(axis.positions, axis.stride), 0, "the output");
    const int64_t unpadded =
        spread - axis.stride + Extent(axis) + Entry(output_padding, i, 0, "output_padding");
    if (output_shape.empty() && !IsSame(auto_pad)) {
      axis.image = Bounded(unpadded - axis.pad_begin - axis.pad_end, 0, "the output's shape");
    } else {
      axis.image =
          output_shape.empty() ? spread : Entry(output_shape, skipped + i, 0, "output_shape");
      SplitPadding(unpadded - axis.image, auto_pad, axis);
    }
  }
  CountSizes(window);
  return window;
}

ConvChannels ConvChannels::OfConv(const Shape& x, const Shape& weights, int64_t groups) {
  KernelOf(x, weights, {});
  Bounded(groups, 1, "group");
  Require(x[1] % groups == 0 && x[1] / groups == weights[1],
          {"the input has ", x[1], " channels; the weights take ", weights[1], " in each of ",
           groups, " groups"});
  Require(weights[0] % groups == 0, {weights[0], " filters do not split into ", groups, " groups"});
  return {x[0], groups, weights[1], weights[0] / groups};
}

ConvChannels ConvChannels::OfConvTranspose(const Shape& x, const Shape& weights, int64_t groups) {
  KernelOf(x, weights, {});
  Bounded(groups, 1, "group");
  Require(x[1] == weights[0], {"the input has ", x[1], " channels; the weights take ", weights[0]});
  Require(x[1] % groups == 0, {x[1], " channels do not split into ", groups, " groups"});
  Bounded(CheckedMul(weights[1], groups), 0, "the count of output channels");
  return {x[0], groups, x[1] / groups, weights[1]};
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
