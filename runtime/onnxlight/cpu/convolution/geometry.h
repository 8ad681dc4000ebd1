// What the algorithms of convolution share. Their images are channels-last: [batch, planes, rows,
// columns, channels]. One of two axes has one plane, and one of a single axis also has one row.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Along one axis, position p reads the pixels origin + p * stride + place * dilation, for places
// under `reach`. In each phase it writes the pixel p * phases + phase + shift, if there is one.
// Only a transposed convolution has several phases, one for each step of its stride.
struct Sweep {
  static Sweep Of(const onnx_kernels::WindowAxis& axis, bool is_transposed);

  // From the first pixel that these positions read at one place, to past the last.
  int64_t Span(int64_t count) const { return (count - 1) * stride + 1; }
  bool ReadsPadding(onnx_kernels::IndexRange range) const {
    return origin + range.begin * stride < 0 ||
           origin + (range.end - 1) * stride + (reach - 1) * dilation >= input;
  }
  // The places at which a position reads no padding.
  onnx_kernels::IndexRange PlacesInside(int64_t position) const {
    return onnx_kernels::WindowAxis{.image = input}.Inside(origin + position * stride, dilation,
                                                           reach);
  }
  // The pixel that a position writes in a phase. It may lie outside of the result.
  int64_t Pixel(int64_t position, int64_t phase) const { return position * phases + phase + shift; }
  // The pixels of the result that some positions write, in all phases.
  onnx_kernels::IndexRange Written(onnx_kernels::IndexRange range) const {
    return {std::max<int64_t>(Pixel(range.begin, 0), 0), std::min(Pixel(range.end, 0), output)};
  }
  // Those of some positions that have a result in a phase.
  onnx_kernels::IndexRange Writing(onnx_kernels::IndexRange range, int64_t phase) const {
    if (Pixel(range.begin, phase) < 0) ++range.begin;
    if (Pixel(range.end - 1, phase) >= output) --range.end;
    return range;
  }
  bool is_pointwise() const {
    return reach == 1 && stride == 1 && phases == 1 && origin == 0 && input == output;
  }

  int64_t input = 1;
  int64_t output = 1;
  int64_t positions = 1;
  int64_t origin = 0;
  int64_t stride = 1;
  int64_t reach = 1;
  int64_t dilation = 1;
  int64_t phases = 1;
  int64_t shift = 0;
};

// A tap of the kernel along one axis.
struct Tap {
  int64_t index;
  int64_t place;
};

// The taps of each phase, by rising place. It reads only the kernel, stride and dilation.
std::vector<std::vector<Tap>> TapsByPhase(const onnx_kernels::WindowAxis& axis, bool is_transposed);

// y = after(convolve(before(x)) + bias + addend). y is not empty.
struct ConvolutionJob {
  int64_t batch = 0;
  Sweep planes = {};
  Sweep rows = {};
  Sweep columns = {};
  const float* weights = nullptr;  // As Filters packs them.
  const float* x = nullptr;
  float* y = nullptr;
  const float* addend = nullptr;  // Of the shape of y.
  Activation before = {};
  Activation after = {};
  bool has_pairs = false;  // Whether the weights are in pairs of bfloat16.
  // If so, padding may be skipped. It gives NaN with any other weight.
  bool has_finite_weights = false;
};

// Part number `index` of `parts` even ones of [0, count).
inline onnx_kernels::IndexRange PartOf(int64_t count, int64_t parts, int64_t index) {
  const auto start = [&](int64_t i) { return count / parts * i + count % parts * i / parts; };
  return {start(index), start(index + 1)};
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
