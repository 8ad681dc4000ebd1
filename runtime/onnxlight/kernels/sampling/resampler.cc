#include "onnxlight/kernels/sampling/resampler.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Where output number `index` lies on the input's axis.
template <class T>
T SourceCoordinate(CoordinateMode mode, const ResizedAxis& axis, int64_t index) {
  const auto x = static_cast<T>(index);
  const auto scale = static_cast<T>(axis.scale);
  const auto input = static_cast<T>(axis.input);
  const auto output = static_cast<T>(axis.output);
  const T half = 0.5;
  switch (mode) {
    case CoordinateMode::kHalfPixel:
      return (x + half) / scale - half;
    case CoordinateMode::kHalfPixelSymmetric:
      // From centre to centre, so that the middle element has no rounding error.
      return (x - (output - 1) / 2) / scale + (input - 1) / 2;
    case CoordinateMode::kPytorchHalfPixel:
      return axis.output > 1 ? (x + half) / scale - half : 0;
    case CoordinateMode::kAlignCorners:
      return axis.output > 1 ? x * (input - 1) / (output - 1) : 0;
    case CoordinateMode::kAsymmetric:
      return x / scale;
    case CoordinateMode::kTfHalfPixelForNn:
      return (x + half) / scale;
    case CoordinateMode::kCropAndResize:
      break;
  }
  const auto start = static_cast<T>(axis.roi_start);
  const auto end = static_cast<T>(axis.roi_end);
  if (axis.output == 1) return half * (start + end) * (input - 1);
  return start * (input - 1) + x * (end - start) * (input - 1) / (output - 1);
}

// In float, as onnxruntime decides it, for a coordinate may fall on the very edge.
bool IsExtrapolated(CoordinateMode mode, const ResizedAxis& axis, int64_t index) {
  if (mode != CoordinateMode::kCropAndResize) return false;
  const auto x = SourceCoordinate<float>(mode, axis, index);
  return std::isnan(x) || x < 0 || x > static_cast<float>(axis.input - 1);
}

template <class T>
int64_t NearestIndex(const Resampler& how, const ResizedAxis& axis, int64_t index) {
  const T x = SourceCoordinate<T>(how.coordinates, axis, index);
  const T below = std::floor(x);
  // As in onnxruntime, a half that the rounding of the scale has moved a little is still a tie.
  constexpr auto kSlack = static_cast<T>(1e-6);
  bool goes_up = false;
  switch (how.rounding) {
    case Rounding::kHalfDown:
      goes_up = x - below > T{0.5} + kSlack;
      break;
    case Rounding::kHalfUp:
      goes_up = x - below >= T{0.5} - kSlack;
      break;
    case Rounding::kDown:
      break;
    case Rounding::kUp:
      goes_up = x > below;
      break;
    case Rounding::kByDirection:
      goes_up = x > below && axis.scale < 1;
      break;
  }
  return std::clamp<int64_t>(NumberCast<int64_t>(goes_up ? below + 1 : below), 0, axis.input - 1);
}

Tensor PickNearest(RuntimeContext& rt, const Resampler& how, const Tensor& x,
                   const ResizedAxis& axis) {
  // Float breaks ties as onnxruntime does, but on a very long axis it would skip elements.
  const bool fits_float = std::max(axis.input, axis.output) < (int64_t{1} << 22);
  Tensor table = rt.Allocate(kInt64, {axis.output});
  auto* picks = table.MutableData<int64_t>();
  for (int64_t i = 0; i < axis.output; ++i) {
    picks[i] = fits_float ? NearestIndex<float>(how, axis, i) : NearestIndex<double>(how, axis, i);
  }
  return TakeAlong(rt, x, axis.axis, table.Values<int64_t>());
}

// Output i is the sum of weights[i][k] * input[starts[i] + k], for k below `taps`.
struct Filter {
  int64_t taps;
  Tensor starts;
  Tensor weights;
};

Filter MakeFilter(RuntimeContext& rt, const Resampler& how, const ResizedAxis& axis) {
  const bool is_cubic = how.mode == Interpolation::kCubic;
  const double squeeze = how.antialias ? std::min(axis.scale, 1.0) : 1.0;
  const auto reach = NumberCast<int64_t>(std::ceil((is_cubic ? 2 : 1) / squeeze));
  const int64_t taps = std::min(2 * reach, axis.input);
  Filter filter{taps, rt.Allocate(kInt64, {axis.output}), rt.Zeros(kDouble, {axis.output, taps})};
  auto* starts = filter.starts.MutableData<int64_t>();
  auto* weights = filter.weights.MutableData<double>();
  for (int64_t i = 0; i < axis.output; ++i, weights += taps) {
    const auto x = SourceCoordinate<double>(how.coordinates, axis, i);
    const int64_t first =
        std::clamp<int64_t>(NumberCast<int64_t>(std::floor(x)), -1, axis.input) - reach + 1;
    starts[i] = std::clamp<int64_t>(first, 0, axis.input - taps);
    double sum = 0;
    for (int64_t source = first; source < first + 2 * reach; ++source) {
      const int64_t inside = std::clamp<int64_t>(source, 0, axis.input - 1);
      if (how.exclude_outside && inside != source) continue;
      const double distance = std::abs(static_cast<double>(source) - x) * squeeze;
      const double weight =
          is_cubic ? CubicWeight(distance, how.cubic_a) : std::max(1 - distance, 0.0);
      weights[inside - starts[i]] += weight;
      sum += weight;
    }
    for (int64_t k = 0; k < taps && sum != 0; ++k) weights[k] /= sum;
  }
  return filter;
}

// Along the last axis. Weights of 0 are skipped here and below, lest they spread a NaN.
template <class T>
void FilterLine(const T* in, const int64_t* starts, const T* weights, int64_t taps, int64_t count,
                T* out) {
  for (int64_t i = 0; i < count; ++i, weights += taps) {
    const T* window = in + starts[i];
    if (taps == 2 && weights[0] * weights[1] != 0) {
      out[i] = weights[0] * window[0] + weights[1] * window[1];
      continue;
    }
    T sum = 0;
    for (int64_t k = 0; k < taps; ++k) {
      if (weights[k] != 0) sum += weights[k] * window[k];
    }
    out[i] = sum;
  }
}

template <class T>
void MixRows(const T* in, const T* weights, int64_t taps, int64_t width, T* out) {
  if (taps == 2 && weights[0] * weights[1] != 0) {
    const T upper = weights[0], lower = weights[1];
    for (int64_t j = 0; j < width; ++j) out[j] = upper * in[j] + lower * in[width + j];
    return;
  }
  std::fill_n(out, width, T{0});
  for (int64_t k = 0; k < taps; ++k, in += width) {
    const T weight = weights[k];
    if (weight == 0) continue;
    for (int64_t j = 0; j < width; ++j) out[j] += weight * in[j];
  }
}

template <class T>
Tensor ApplyFilter(RuntimeContext& rt, const Tensor& x, const ResizedAxis& axis,
                   const Filter& filter) {
  Shape shape = x.shape();
  shape[axis.axis] = axis.output;
  Tensor y = rt.Allocate(x.type(), shape);
  const Tensor narrowed = Convert(rt, filter.weights, x.type());
  const T* weights = narrowed.Data<T>();
  const auto* starts = filter.starts.Data<int64_t>();
  const T* in = x.Data<T>();
  T* out = y.MutableData<T>();
  const AroundAxis around(shape, axis.axis);
  const int64_t taps = filter.taps, count = axis.output, width = around.inner;
  if (width == 1) {
    rt.ParallelFor(
        around.outer, static_cast<double>(count * taps), [&](int64_t begin, int64_t end) {
          for (int64_t line = begin; line < end; ++line) {
            FilterLine(in + line * axis.input, starts, weights, taps, count, out + line * count);
          }
        });
    return y;
  }
  rt.ParallelFor(around.outer * count, static_cast<double>(width * taps),
                 [&](int64_t begin, int64_t end) {
                   for (int64_t row = begin; row < end; ++row) {
                     const int64_t i = row % count;
                     MixRows(in + (row / count * axis.input + starts[i]) * width,
                             weights + i * taps, taps, width, out + row * width);
                   }
                 });
  return y;
}

void Extrapolate(RuntimeContext& rt, const Resampler& how, std::span<const ResizedAxis> axes,
                 Tensor& y) {
  Tensor value = rt.Zeros(y.type(), {});
  if (y.type() == kComplex64) {
    *static_cast<float*>(value.mutable_bytes()) = how.extrapolation;
  } else if (y.type() == kComplex128) {
    *static_cast<double*>(value.mutable_bytes()) = how.extrapolation;
  } else if (y.type() != kString) {
    value = Convert(rt, Tensor::Borrow(kFloat, {}, &how.extrapolation), y.type());
  }
  for (const ResizedAxis& axis : axes) {
    const AroundAxis around(y.shape(), axis.axis);
    for (int64_t i = 0; i < axis.output; ++i) {
      if (!IsExtrapolated(how.coordinates, axis, i)) continue;
      CopyStrided(rt, {around.outer, around.inner}, value, {{0, 0}}, y,
                  {{around.length * around.inner, 1}, i * around.inner});
    }
  }
}

}  // namespace

Tensor Resampler::Run(RuntimeContext& rt, const Tensor& x, std::span<ResizedAxis> axes) const {
  if (BitsOf(x.type()) < 8) FailType(x.type());
  if (axes.empty()) return x;
  // Shrinking comes first, and the last axis, whose pass is the slowest, has the fewest lines.
  const auto turn = [](const ResizedAxis& a) {
    return a.output > a.input ? std::pair(1, -a.axis) : std::pair(0, a.axis);
  };
  std::sort(axes.begin(), axes.end(),
            [&](const auto& a, const auto& b) { return turn(a) < turn(b); });

  Tensor y = x;
  if (mode == Interpolation::kNearest) {
    for (const ResizedAxis& axis : axes) y = PickNearest(rt, *this, y, axis);
  } else {
    y = ForMixing(rt, x, MixingType(x.type()));
    for (const ResizedAxis& axis : axes) {
      const Filter filter = MakeFilter(rt, *this, axis);
      Dispatch(Reals(), y.type(), [&]<class T>() { y = ApplyFilter<T>(rt, y, axis, filter); });
    }
    // onnxruntime truncates the integers of plain linear interpolation.
    y = FromMixed(rt, y, x.type(), antialias || mode == Interpolation::kCubic);
  }
  if (coordinates == CoordinateMode::kCropAndResize) Extrapolate(rt, *this, axes, y);
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
