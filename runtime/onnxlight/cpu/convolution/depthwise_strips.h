// The inner loops of a depthwise convolution: some results of a row, a vector of channels at a
// time.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

struct Strip {
  // With the taps of a row, their sums fill 16 registers. Image sizes are often its multiples.
  static constexpr int kLength = 7;

  // A row of the image, and the row of the kernel that meets it.
  struct Line {
    const float* pixels;  // Null in the padding.
    int64_t weights;      // From those of the strip.
    bool is_new;          // Whether the results before did not read it, so that the cache lacks it.
  };

  std::span<const Line> lines;
  int64_t width;  // Of a line, in pixels.
  int64_t channels;

  // Tap t of result i reads the pixel left + i * stride + t * dilation.
  int64_t left;
  int64_t stride;
  int64_t dilation;
  int64_t taps;
  const float* weights;
  int64_t tap_step;  // Between the weights of two taps.
  // A group of several channels takes a turn for each, as Filters describes.
  int64_t turns;
  int64_t turn_step;
  const float* bias;

  int64_t count;  // Of results.
  int64_t y_step;
  const float* addend;
  float* y;
  float low;
  float high;
};

using StripFilter = void (*)(const Strip&);

// For strips with the channels, stride, dilation and taps of this one.
StripFilter FilterFor(const Strip& strip);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
