// Sums and maxima over a window can be taken one axis at a time, which costs the sum of the
// kernel's lengths and not their product.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// The p of LpPool and GlobalLpPool.
double ReadPoolExponent(Attributes& attrs, int opset);

// One window of a pass. Element i of its result comes from the elements `first + tap * step + i`
// of the input, for each tap that is no padding.
struct PoolSpan {
  int64_t position;
  int64_t first;
  int64_t step;
  int64_t taps;
  int64_t result;  // Where the result starts.
  int64_t width;   // How many elements it has.
};

// Pools one axis of a tensor.
class PoolPass {
 public:
  PoolPass(const Shape& x, const Window& window, int axis)
      : axis_(window.axes[axis]), around_(x, axis + 2), shape_(x) {
    shape_[axis + 2] = axis_.positions;
  }

  const Shape& result_shape() const { return shape_; }

  // Calls body(const PoolSpan&) for each window.
  template <class Body>
  void Run(RuntimeContext& rt, const Body& body) const {
    if (shape_.ElementCount() == 0) return;
    const int64_t inner = around_.inner;
    const int64_t step = std::min(axis_.dilation, axis_.image) * inner;
    const double cost = static_cast<double>(axis_.positions * inner) *
                        static_cast<double>(std::min(axis_.kernel, axis_.image));
    rt.ParallelFor(around_.outer, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t position = 0; position < axis_.positions; ++position) {
          const IndexRange taps = Taps(position);
          const int64_t pixel = taps.size() == 0 ? 0 : axis_.Pixel(position, taps.begin);
          body(PoolSpan{position, (row * axis_.image + pixel) * inner, step, taps.size(),
                        (row * axis_.positions + position) * inner, inner});
        }
      }
    });
  }

 private:
  // Spares the divisions away from the borders.
  IndexRange Taps(int64_t position) const {
    const bool is_inside =
        axis_.Pixel(position, 0) >= 0 && axis_.Pixel(position, axis_.kernel - 1) < axis_.image;
    return is_inside ? IndexRange{0, axis_.kernel} : axis_.TapsInside(position);
  }

  WindowAxis axis_;
  AroundAxis around_;
  Shape shape_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
