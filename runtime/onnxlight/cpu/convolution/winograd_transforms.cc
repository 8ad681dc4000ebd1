// Squares interpolate at 0, the roots of 1/2 and of 2, and infinity, which rounds less than the
// usual whole numbers. Lines do so at 0, at 1, 2 and 1/2 with both signs, and at infinity.
#include "onnxlight/cpu/convolution/winograd_transforms.h"

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/winograd_transforms.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using onnx_kernels::IndexRange;

constexpr float kRootOfHalf = 0.70710678F;
constexpr float kRootOfTwo = 1.41421356F;
constexpr int kSquareSide = 6;
constexpr int kSquareResults = 4;
constexpr int kLinePoints = 8;

// These three work in place along one axis of a square: on v[0], v[kStep] and so on.

template <int kStep>
HWY_INLINE void TransformTaps(Floats* v) {
  const Floats middle = v[kStep];
  const Floats last = v[2 * kStep];
  const Floats inner = hn::MulAdd(last, Splat(-1.0F / 3), v[0] * Splat(-2.0F / 3));
  const Floats outer = hn::MulAdd(last, Splat(1.0F / 3), v[0] * Splat(1.0F / 6));
  v[kStep] = hn::NegMulAdd(middle, Splat(kRootOfTwo / 3), inner);
  v[2 * kStep] = hn::MulAdd(middle, Splat(kRootOfTwo / 3), inner);
  v[3 * kStep] = hn::MulAdd(middle, Splat(kRootOfTwo / 6), outer);
  v[4 * kStep] = hn::NegMulAdd(middle, Splat(kRootOfTwo / 6), outer);
  v[5 * kStep] = last;
}

template <int kStep>
HWY_INLINE void TransformPixels(Floats* v) {
  const Floats d1 = v[kStep];
  const Floats d2 = v[2 * kStep];
  const Floats d3 = v[3 * kStep];
  const Floats d4 = v[4 * kStep];
  const Floats inner_even = hn::NegMulAdd(d2, Splat(2), d4);
  const Floats inner_odd = hn::NegMulAdd(d1, Splat(2), d3);
  const Floats outer_even = hn::NegMulAdd(d2, Splat(0.5F), d4);
  const Floats outer_odd = hn::NegMulAdd(d1, Splat(0.5F), d3);
  v[0] = hn::NegMulAdd(d2, Splat(2.5F), v[0] + d4);
  v[kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf), inner_even);
  v[2 * kStep] = hn::NegMulAdd(inner_odd, Splat(kRootOfHalf), inner_even);
  v[3 * kStep] = hn::MulAdd(outer_odd, Splat(kRootOfTwo), outer_even);
  v[4 * kStep] = hn::NegMulAdd(outer_odd, Splat(kRootOfTwo), outer_even);
  v[5 * kStep] = hn::NegMulAdd(d3, Splat(2.5F), d1 + v[5 * kStep]);
}

template <int kStep>
HWY_INLINE void TransformProducts(Floats* v) {
  const Floats inner_even = v[kStep] + v[2 * kStep];
  const Floats inner_odd = v[kStep] - v[2 * kStep];
  const Floats outer_even = v[3 * kStep] + v[4 * kStep];
  const Floats outer_odd = v[3 * kStep] - v[4 * kStep];
  v[0] = v[0] + inner_even + outer_even;
  v[kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf), outer_odd * Splat(kRootOfTwo));
  v[2 * kStep] = hn::MulAdd(inner_even, Splat(0.5F), outer_even + outer_even);
  v[3 * kStep] = hn::MulAdd(inner_odd, Splat(kRootOfHalf / 2),
                            hn::MulAdd(outer_odd, Splat(2 * kRootOfTwo), v[5 * kStep]));
}

HWY_INLINE const float* PixelOf(const PixelGrid& grid, int64_t i, int64_t j) {
  const bool is_inside = grid.rows[i] != nullptr && grid.columns[j] >= 0;
  return is_inside ? grid.rows[i] + grid.columns[j] : grid.zeros;
}

HWY_INLINE Floats Leaked(Floats x, Floats slope) {
  return hn::IfThenElse(hn::Lt(x, Zeros()), x * slope, x);
}

HWY_INLINE void FetchLater(const float* now, int64_t floats) {
  Prefetch(reinterpret_cast<uintptr_t>(now) + floats * sizeof(float));
}

// It also fetches the same result of the second tile to the right.
HWY_INLINE void WriteResult(const ResultGrid& grid, Floats sum, int64_t offset, int64_t lanes) {
  const int64_t ahead = 2 * grid.columns * grid.column_step;
  if (grid.addend != nullptr) {
    FetchLater(grid.addend + offset, ahead);
    sum = sum + LoadUpTo(grid.addend + offset, lanes);
  }
  FetchLater(grid.y + offset, ahead);
  StoreUpTo(Clamped(sum, Splat(grid.clamp.alpha), Splat(grid.clamp.beta)), grid.y + offset, lanes);
}

void TapsOfSquare(const TileForm& /*form*/, const float* const* taps, int64_t size, Points to) {
  for (int64_t k = 0; k < size; k += kLanes) {
    Floats v[kSquareSide * kSquareSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 3; ++j) {
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < 3; ++i) v[i * kSquareSide + j] = Load(taps[i * 3 + j] + k);
      TransformTaps<kSquareSide>(v + j);
    }
    float* point = to.data + k;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSquareSide; ++i) {
      TransformTaps<1>(v + i * kSquareSide);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSquareSide; ++j, point += to.step) Store(v[i * kSquareSide + j], point);
    }
  }
}

float PixelsOfSquare(const PixelGrid& grid, IndexRange channels, Points to) {
  const float* pixels[kSquareSide * kSquareSide];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kSquareSide; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kSquareSide; ++j) pixels[i * kSquareSide + j] = PixelOf(grid, i, j);
  }
  const int64_t ahead = grid.ahead;
  Floats squares = Zeros();
  for (int64_t next = channels.begin; next < channels.end; next += kLanes) {
    // The last vector may overlap the one before.
    const int64_t channel = std::min(next, channels.end - kLanes);
    Floats v[kSquareSide * kSquareSide];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kSquareSide; ++j) {
      Floats column_squares = Zeros();
      ONNXLIGHT_UNROLLED
      for (int i = j; i < kSquareSide * kSquareSide; i += kSquareSide) {
        v[i] = Load(pixels[i] + channel);
        // The first two rows and columns are the last of other tiles.
        if (j >= 2 && i >= 2 * kSquareSide) FetchLater(pixels[i] + channel, ahead);
        column_squares = hn::MulAdd(v[i], v[i], column_squares);
      }
      squares = squares + column_squares;
      TransformPixels<kSquareSide>(v + j);
    }
    float* point = to.data + channel - channels.begin;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSquareSide; ++i) {
      TransformPixels<1>(v + i * kSquareSide);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSquareSide; ++j, point += to.step) Store(v[i * kSquareSide + j], point);
    }
  }
  return Sum(squares);
}

void ProductsOfSquare(const TileForm& /*form*/, Points products, const ResultGrid& results) {
  const ResultGrid grid = results;  // The compiler sees that no store changes a copy.
  for (int64_t channel = 0; channel < grid.channels; channel += kLanes) {
    Floats v[kSquareSide * kSquareSide];
    const float* point = products.data + channel;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kSquareSide; ++i) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSquareSide; ++j, point += products.step)
        v[i * kSquareSide + j] = Load(point);
      TransformProducts<1>(v + i * kSquareSide);
    }
    const Floats bias = Load(grid.bias + channel);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kSquareResults; ++j) {
      TransformProducts<kSquareSide>(v + j);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kSquareResults; ++i) {
        if (i >= grid.rows || j >= grid.columns) continue;
        const int64_t offset = i * grid.row_step + j * grid.column_step + channel;
        WriteResult(grid, v[i * kSquareSide + j] + bias, offset, grid.channels - channel);
      }
    }
  }
}

// The values at a point and at its negative.
HWY_INLINE void StoreBothSigns(Floats even, Floats odd, int pair, Points to, int64_t offset) {
  Store(even + odd, to.data + (2 * pair + 1) * to.step + offset);
  Store(even - odd, to.data + (2 * pair + 2) * to.step + offset);
}

void TapsOfLine(const TileForm& form, const float* const* taps, int64_t size, Points to) {
  constexpr int kMostTaps = 5;
  constexpr float kPoints[] = {1, 2, 0.5F};
  // For each of those, the product of its distances from the other finite points.
  constexpr float kDistances[] = {-4.5F, 90, 1.40625F};
  const float* const last = taps[form.column_taps - 1];
  for (int64_t k = 0; k < size; k += kLanes) {
    Floats g[kMostTaps];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kMostTaps; ++i) g[i] = taps[i] != nullptr ? Load(taps[i] + k) : Zeros();
    Store(g[0], to.data + k);
    ONNXLIGHT_UNROLLED
    for (int pair = 0; pair < 3; ++pair) {
      const Floats square = Splat(kPoints[pair] * kPoints[pair]);
      const Floats even = hn::MulAdd(hn::MulAdd(g[4], square, g[2]), square, g[0]);
      const Floats odd = hn::MulAdd(g[3], square, g[1]);
      StoreBothSigns(even * Splat(1 / kDistances[pair]),
                     odd * Splat(kPoints[pair] / kDistances[pair]), pair, to, k);
    }
    Store(last != nullptr ? Load(last + k) : Zeros(), to.data + (kLinePoints - 1) * to.step + k);
  }
}

HWY_INLINE Floats Weighted(Floats a, float a_weight, Floats b, float b_weight, Floats c) {
  return hn::MulAdd(a, Splat(a_weight), hn::MulAdd(b, Splat(b_weight), c));
}

float PixelsOfLine(const PixelGrid& grid, IndexRange channels, Points to) {
  const float* pixels[kLinePoints];
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kLinePoints; ++j) pixels[j] = PixelOf(grid, 0, j);
  const bool leaks = grid.slope != 1;
  const Floats slope = Splat(grid.slope);
  const int64_t ahead = grid.ahead;
  Floats squares[2] = {Zeros(), Zeros()};
  for (int64_t next = channels.begin; next < channels.end; next += kLanes) {
    const int64_t channel = std::min(next, channels.end - kLanes);
    Floats d[kLinePoints];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kLinePoints; ++j) {
      d[j] = Load(pixels[j] + channel);
      if (j >= 2) FetchLater(pixels[j] + channel, ahead);
    }
    if (leaks) {
      ONNXLIGHT_UNROLLED
      for (Floats& value : d) value = Leaked(value, slope);
    }
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kLinePoints; ++j) squares[j % 2] = hn::MulAdd(d[j], d[j], squares[j % 2]);
    const int64_t offset = channel - channels.begin;
    Store(hn::MulAdd(d[4] - d[2], Splat(5.25F), d[0] - d[6]), to.data + offset);
    StoreBothSigns(hn::MulAdd(d[4], Splat(-4.25F), d[2] + d[6]),
                   hn::MulAdd(d[3], Splat(-4.25F), d[1] + d[5]), 0, to, offset);
    StoreBothSigns(Weighted(d[2], 0.25F, d[4], -1.25F, d[6]),
                   Weighted(d[1], 0.5F, d[3], -2.5F, d[5] + d[5]), 1, to, offset);
    StoreBothSigns(Weighted(d[2], 4, d[4], -5, d[6]),
                   Weighted(d[5], 0.5F, d[3], -2.5F, d[1] + d[1]), 2, to, offset);
    Store(hn::MulAdd(d[3] - d[5], Splat(5.25F), d[7] - d[1]),
          to.data + (kLinePoints - 1) * to.step + offset);
  }
  return Sum(squares[0] + squares[1]);
}

void ProductsOfLine(const TileForm& form, Points products, const ResultGrid& results) {
  constexpr int kMostResults = 6;
  const ResultGrid grid = results;
  const int last = form.columns() - 1;
  for (int64_t channel = 0; channel < grid.channels; channel += kLanes) {
    const float* point = products.data + channel;
    // Sums and differences at 1, 2 and 1/2, which even and odd powers take.
    Floats parts[2][3];
    ONNXLIGHT_UNROLLED
    for (int pair = 0; pair < 3; ++pair) {
      const Floats positive = Load(point + (2 * pair + 1) * products.step);
      const Floats negative = Load(point + (2 * pair + 2) * products.step);
      parts[0][pair] = positive + negative;
      parts[1][pair] = positive - negative;
    }
    const Floats bias = Load(grid.bias + channel);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kMostResults; ++j) {
      if (j == grid.columns) break;
      const auto power = static_cast<float>(1 << j);
      Floats sum = Weighted(parts[j % 2][1], power, parts[j % 2][2], 1 / power, parts[j % 2][0]);
      if (j == 0) sum = sum + Load(point);
      if (j == last) sum = sum + Load(point + (kLinePoints - 1) * products.step);
      WriteResult(grid, sum + bias, j * grid.column_step + channel, grid.channels - channel);
    }
  }
}

// Nearly always the first vector tells.
HWY_INLINE bool Reaches(const float* pixel, int64_t channels, Floats slope, Floats least) {
  for (int64_t next = 0; next < channels; next += kLanes) {
    const Floats v = Leaked(Load(pixel + std::min(next, channels - kLanes)), slope);
    if (!hn::AllTrue(kFloats, hn::Lt(v * v, least))) return true;
  }
  return false;
}

bool AllReach(const PixelGrid& grid, int64_t rows, int64_t columns, int64_t channels, float least) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      if (!Reaches(PixelOf(grid, i, j), channels, Splat(grid.slope), Splat(least))) return false;
    }
  }
  return true;
}

struct Squared {
  HWY_INLINE Floats operator()(Floats v) const { return v * v; }
};

float SquaresOf(const float* values, int64_t count) { return SumOver(values, count, Squared()); }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

WinogradTransforms::WinogradTransforms(const TileForm& form)
    : of_taps(form.is_square ? ONNXLIGHT_DISPATCH(TapsOfSquare) : ONNXLIGHT_DISPATCH(TapsOfLine)),
      of_pixels(form.is_square ? ONNXLIGHT_DISPATCH(PixelsOfSquare)
                               : ONNXLIGHT_DISPATCH(PixelsOfLine)),
      of_products(form.is_square ? ONNXLIGHT_DISPATCH(ProductsOfSquare)
                                 : ONNXLIGHT_DISPATCH(ProductsOfLine)),
      all_reach(ONNXLIGHT_DISPATCH(AllReach)) {}

float SumOfSquares(const float* values, int64_t count) {
  return ONNXLIGHT_DISPATCH(SquaresOf)(values, count);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
