#include "onnxlight/kernels/convolution/columns.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The first pixel of the image row on which a row of taps lies, or -1 if that is padding.
int64_t RowStart(const Window& window, int64_t position_row, int64_t tap_row) {
  int64_t start = 0;
  int64_t step = window.axes.back().image;
  for (int i = window.rank() - 2; i >= 0; --i) {
    const WindowAxis& axis = window.axes[i];
    const int64_t pixel = axis.Pixel(position_row % axis.positions, tap_row % axis.kernel);
    if (pixel < 0 || pixel >= axis.image) return -1;
    start += pixel * step;
    step *= axis.image;
    position_row /= axis.positions;
    tap_row /= axis.kernel;
  }
  return start;
}

}  // namespace

void ForEachRun(const Window& window, int64_t tap, IndexRange positions,
                utils::FunctionRef<void(int64_t column, int64_t pixel, int64_t count)> body) {
  if (positions.size() == 0) return;
  const WindowAxis& last = window.axes.back();
  const int64_t tap_row = tap / last.kernel;
  const int64_t last_tap = tap % last.kernel;
  const IndexRange inside = last.PositionsInside(last_tap);
  for (int64_t row = positions.begin / last.positions; row * last.positions < positions.end;
       ++row) {
    const int64_t first = row * last.positions;
    const int64_t begin = std::max(inside.begin, positions.begin - first);
    const int64_t end = std::min(inside.end, positions.end - first);
    const int64_t start = begin < end ? RowStart(window, row, tap_row) : -1;
    if (start < 0) continue;
    body(first + begin - positions.begin, start + last.Pixel(begin, last_tap), end - begin);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
