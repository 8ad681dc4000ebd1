#include "onnxlight/cpu/convolution/geometry.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using onnx_kernels::WindowAxis;

int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

int64_t TransposedReach(const WindowAxis& axis) {
  return (axis.kernel - 1) * axis.dilation / axis.stride + 1;
}

}  // namespace

Sweep Sweep::Of(const WindowAxis& axis, bool is_transposed) {
  if (!is_transposed) {
    return {.input = axis.image,
            .output = axis.positions,
            .positions = axis.positions,
            .origin = -axis.pad_begin,
            .stride = axis.stride,
            .reach = axis.kernel,
            .dilation = axis.dilation};
  }
  // Input i reaches the padded output at i * stride + tap * dilation. So the taps of an output
  // depend on its remainder by the stride, and their inputs lie just before its quotient.
  const int64_t first = FloorDiv(axis.pad_begin, axis.stride);
  const int64_t last = FloorDiv(axis.pad_begin + axis.image - 1, axis.stride);
  const int64_t reach = TransposedReach(axis);
  return {.input = axis.positions,
          .output = axis.image,
          .positions = last - first + 1,
          .origin = first - (reach - 1),
          .reach = reach,
          .phases = axis.stride,
          .shift = first * axis.stride - axis.pad_begin};
}

std::vector<std::vector<Tap>> TapsByPhase(const WindowAxis& axis, bool is_transposed) {
  std::vector<std::vector<Tap>> phases(is_transposed ? axis.stride : 1);
  for (int64_t i = 0; i < axis.kernel; ++i) {
    if (is_transposed) {
      const int64_t index = axis.kernel - 1 - i;
      const int64_t distance = index * axis.dilation;
      phases[distance % axis.stride].push_back(
          {index, TransposedReach(axis) - 1 - distance / axis.stride});
    } else {
      phases[0].push_back({i, i});
    }
  }
  return phases;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
