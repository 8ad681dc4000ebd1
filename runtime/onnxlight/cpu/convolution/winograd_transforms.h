// The three transforms of Winograd's method: of taps and of pixels to values at some points, and of
// their products to results.
#pragma once

#include <cstdint>

#include "onnxlight/cpu/support/activation.h"
#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A square is 4 by 4 results of 3 by 3 taps, for 36 multiplications. A line is 6, 5 or 4 results in
// a row, of 3, 4 or 5 taps, for 8.
struct TileForm {
  static constexpr int kMostSide = 8;
  static constexpr int kMostTaps = 9;

  int input_rows() const { return is_square ? 6 : 1; }
  int input_columns() const { return is_square ? 6 : 8; }
  int points() const { return input_rows() * input_columns(); }
  int row_taps() const { return is_square ? 3 : 1; }
  int rows() const { return input_rows() + 1 - row_taps(); }
  int columns() const { return input_columns() + 1 - column_taps; }

  bool is_square = true;
  int column_taps = 3;
};

// Pixel (i, j) is at rows[i] + columns[j]. A null row and a negative column lie in the padding.
struct PixelGrid {
  const float* rows[TileForm::kMostSide];
  int64_t columns[TileForm::kMostSide];
  const float* zeros;  // As many as a pixel has channels.
  float slope;         // A line takes negative values times this.
  int64_t ahead;       // The floats from a pixel to the same one of a later tile.
};

// The value at point i is at data + i * step.
struct Points {
  float* data;
  int64_t step;
};

// Result (i, j) is at y + i * row_step + j * column_step, and its addend lies likewise.
struct ResultGrid {
  float* y;
  const float* addend;
  int64_t rows;
  int64_t columns;
  int64_t row_step;
  int64_t column_step;
  int64_t channels;
  const float* bias;  // Padded to whole vectors.
  Activation clamp;
};

struct WinogradTransforms {
  explicit WinogradTransforms(const TileForm& form);

  // Of `size` weights, whole vectors, from each tap. A line takes a null tap for zeros.
  void (*of_taps)(const TileForm& form, const float* const* taps, int64_t size, Points to);
  // Of at least 16 channels. Returns the sum of their squares.
  float (*of_pixels)(const PixelGrid& grid, onnx_kernels::IndexRange channels, Points to);
  void (*of_products)(const TileForm& form, Points products, const ResultGrid& results);
  // Whether each pixel has a channel, of at least 16, whose square reaches `least`.
  bool (*all_reach)(const PixelGrid& grid, int64_t rows, int64_t columns, int64_t channels,
                    float least);
};

float SumOfSquares(const float* values, int64_t count);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
