// The geometry of a window that slides over an image, for convolutions and pools of any rank.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// From `begin` up to, but without, `end`, which is never less.
struct IndexRange {
  int64_t size() const { return end - begin; }

  int64_t begin;
  int64_t end;
};

// Along one axis, tap t of the window at position p lies on pixel Pixel(p, t), which is padding if
// it is outside [0, image). No such sum overflows.
struct WindowAxis {
  int64_t Pixel(int64_t position, int64_t tap) const {
    return position * stride + tap * dilation - pad_begin;
  }
  // The taps that lie in the image at this position.
  IndexRange TapsInside(int64_t position) const {
    return Inside(Pixel(position, 0), dilation, kernel);
  }
  // The positions at which this tap lies in the image.
  IndexRange PositionsInside(int64_t tap) const { return Inside(Pixel(0, tap), stride, positions); }
  // The i below `count` for which first + i * step is in the image.
  IndexRange Inside(int64_t first, int64_t step, int64_t count) const {
    const int64_t begin = std::min(count, CeilDiv(std::max<int64_t>(-first, 0), step));
    return {begin, std::clamp(CeilDiv(std::max<int64_t>(image - first, 0), step), begin, count)};
  }

  int64_t image = 1;      // The input of a convolution or pool; the output of a transposed one.
  int64_t positions = 1;  // The other side.
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t pad_begin = 0;
  int64_t pad_end = 0;
};

// It has at least one axis, and none of its three sizes overflows.
struct ONNX_LIGHT_KERNELS_API Window {
  int rank() const { return static_cast<int>(axes.size()); }
  // [batch, channels, image...] and [batch, channels, positions...].
  Shape ImageShape(int64_t batch, int64_t channels) const;
  Shape PositionsShape(int64_t batch, int64_t channels) const;
  // Whether each pixel is a window of its own, so that the image is its own column matrix.
  bool IsPointwise() const;

  std::vector<WindowAxis> axes;
  // Products over the axes.
  int64_t image_size = 1;
  int64_t position_count = 1;
  int64_t tap_count = 1;
};

// What a node says of its window. An empty list stands for the default on every axis.
struct ONNX_LIGHT_KERNELS_API WindowAttributes {
  enum class AutoPad { kNotSet, kValid, kSameUpper, kSameLower };

  WindowAttributes() = default;
  // Each reads auto_pad, dilations, kernel_shape, pads and strides, but not `group`.
  static WindowAttributes OfConv(Attributes& attrs);
  // And output_padding and output_shape.
  static WindowAttributes OfConvTranspose(Attributes& attrs);
  // And ceil_mode.
  static WindowAttributes OfPool(Attributes& attrs);

  // These take whole shapes: `x` is [batch, channels, spatial...], and the kernel is the part of
  // `weights` after its first two dimensions. They check all but the batch and the channels.
  Window Slide(const Shape& x, const Shape& weights) const;
  // With the kernel of kernel_shape.
  Window Slide(const Shape& x) const;
  // `x` gives the positions, and the image is the result.
  Window SlideTransposed(const Shape& x, const Shape& weights) const;

  AutoPad auto_pad = AutoPad::kNotSet;
  bool ceil_mode = false;
  Shape kernel_shape;
  Shape strides;
  Shape dilations;
  Shape pads;
  Shape output_padding;
  Shape output_shape;
};

// The channels of a convolution, checked against each other.
struct ONNX_LIGHT_KERNELS_API ConvChannels {
  // `weights` is [outputs, inputs / groups, ...].
  static ConvChannels OfConv(const Shape& x, const Shape& weights, int64_t groups);
  // `weights` is [inputs, outputs / groups, ...].
  static ConvChannels OfConvTranspose(const Shape& x, const Shape& weights, int64_t groups);

  int64_t inputs() const { return groups * group_inputs; }
  int64_t outputs() const { return groups * group_outputs; }

  int64_t batch;
  int64_t groups;
  int64_t group_inputs;
  int64_t group_outputs;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
