// Moves pixels between images and a column matrix, which has a row for each channel and tap, and a
// column for each position of a window.
#pragma once

#include <algorithm>
#include <cstdint>

#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Visits the runs of columns in which a tap lies in the image. Columns count from the start of
// `positions`, and the pixels of a run are the last axis's stride apart.
void ForEachRun(const Window& window, int64_t tap, IndexRange positions,
                utils::FunctionRef<void(int64_t column, int64_t pixel, int64_t count)> body);

// How many columns of `rows` elements to handle at once, so that they stay in the cache.
inline int64_t ColumnsInTile(int64_t rows, const Window& window) {
  return std::min(window.position_count, std::max<int64_t>(32, (int64_t{1} << 16) / rows));
}

template <class T>
void Unfold(const Window& window, const T* images, int64_t channels, IndexRange positions,
            T* columns) {
  const int64_t width = positions.size();
  const int64_t stride = window.axes.back().stride;
  std::fill_n(columns, channels * window.tap_count * width, T{});
  for (int64_t tap = 0; tap < window.tap_count; ++tap) {
    ForEachRun(window, tap, positions, [&](int64_t column, int64_t pixel, int64_t count) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const T* from = images + channel * window.image_size + pixel;
        T* to = columns + (channel * window.tap_count + tap) * width + column;
        for (int64_t i = 0; i < count; ++i) to[i] = from[i * stride];
      }
    });
  }
}

// Adds each element of the matrix to its pixel.
template <class T>
void Fold(const Window& window, const T* columns, int64_t channels, IndexRange positions,
          T* images) {
  const int64_t stride = window.axes.back().stride;
  for (int64_t tap = 0; tap < window.tap_count; ++tap) {
    ForEachRun(window, tap, positions, [&](int64_t column, int64_t pixel, int64_t count) {
      for (int64_t channel = 0; channel < channels; ++channel) {
        const T* from = columns + (channel * window.tap_count + tap) * positions.size() + column;
        T* to = images + channel * window.image_size + pixel;
        for (int64_t i = 0; i < count; ++i) to[i * stride] += from[i];
      }
    });
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
