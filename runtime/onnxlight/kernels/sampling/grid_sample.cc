#include <algorithm>
#include <array>
#include <cmath>

#include "onnxlight/kernels/sampling/interpolation.h"
#include "onnxlight/kernels/sampling/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class Padding : uint8_t { kZeros, kBorder, kReflection };

// The distinct elements of one axis that a coordinate draws on.
template <class T>
struct AxisTaps {
  void Add(int64_t index, T weight) {
    if (index < 0) return;
    const auto place = std::find(indices.begin(), indices.begin() + count, index) - indices.begin();
    if (place == count) indices[count++] = index;
    weights[place] += weight;
  }

  int count = 0;
  std::array<int64_t, 4> indices{};
  std::array<T, 4> weights{};
};

class GridSample final : public KernelBase {
 public:
  explicit GridSample(Attributes& attrs)
      : mode_(ReadMode(attrs)),
        padding_(attrs.Choice<Padding>("padding_mode", {"zeros", "border", "reflection"})),
        align_corners_(attrs.Bool("align_corners", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& grid = rt.Input(1);
    Require(x.rank() >= 3, {"X needs at least 3 dimensions"});
    RequireRank(grid, x.rank(), "grid");
    Require(grid.dim(0) == x.dim(0), {"X and grid differ in batch size"});
    Require(grid.dim(-1) == x.rank() - 2,
            {"grid must have ", x.rank() - 2, " coordinates a point"});
    if (!IsReal(grid.type())) FailType(grid.type());
    Shape shape = grid.shape().Slice(0, grid.rank() - 1);
    shape.insert(1, x.dim(1));
    if (shape.ElementCount() == 0 || x.empty()) {
      Require(padding_ == Padding::kZeros || shape.ElementCount() == 0,
              {"an empty X has no border"});
      return rt.SetOutput(0, rt.Zeros(x.type(), shape));
    }
    const bool picks = mode_ == Interpolation::kNearest;
    const bool is_wide = grid.type() == kDouble || (!picks && MixingType(x.type()) == kDouble);
    Dispatch(Reals(), is_wide ? kDouble : kFloat, [&]<class T>() {
      const Tensor points = InputAs<T>(rt, 1);
      rt.SetOutput(
          0, picks ? Pick(rt, x, points.Data<T>(), shape) : Mix(rt, x, points.Data<T>(), shape));
    });
  }

 private:
  static Interpolation ReadMode(Attributes& attrs) {
    const int choice = attrs.Choice("mode", {"linear", "bilinear", "cubic", "bicubic", "nearest"});
    return std::array{Interpolation::kLinear, Interpolation::kCubic,
                      Interpolation::kNearest}[choice / 2];
  }

  int64_t ReflectionPeriod(int64_t length) const {
    return align_corners_ ? std::max<int64_t>(2 * length - 2, 1) : 2 * length;
  }

  // From [-1, 1] to elements. The result is near enough to the axis to be made an integer.
  template <class T>
  T Locate(T coordinate, int64_t length) const {
    const auto size = static_cast<T>(length);
    const T x =
        align_corners_ ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
    if (x >= -4 && x <= size + 4) return x;
    if (padding_ != Padding::kReflection) return x > 0 ? size + 4 : -4;
    // Two periods are even, and so keep the way in which a half rounds.
    return std::isfinite(x) ? std::fmod(x, static_cast<T>(2 * ReflectionPeriod(length))) : 0;
  }

  // -1 stands for a zero.
  int64_t Inside(int64_t index, int64_t length) const {
    if (index >= 0 && index < length) return index;
    if (padding_ == Padding::kZeros) return -1;
    if (padding_ == Padding::kBorder) return index < 0 ? 0 : length - 1;
    const int64_t period = ReflectionPeriod(length);
    const int64_t phase = (index % period + period) % period;
    return phase < length ? phase : period - phase - (align_corners_ ? 0 : 1);
  }

  template <class T>
  Tensor Pick(RuntimeContext& rt, const Tensor& x, const T* grid, const Shape& shape) const {
    const int axes = x.rank() - 2;
    const int64_t points = shape.Product(2, shape.rank());
    Tensor table = rt.Allocate(kInt64, {shape[0], points});
    for (int64_t& offset : table.MutableValues<int64_t>()) {
      offset = 0;
      for (int k = 0; k < axes && offset >= 0; ++k) {
        const int64_t length = x.dim(2 + k);
        const T nearest = std::nearbyint(Locate(grid[axes - 1 - k], length));
        const int64_t index = Inside(static_cast<int64_t>(nearest), length);
        offset = index < 0 ? -1 : offset * length + index;
      }
      grid += axes;
    }
    Tensor y = rt.Allocate(x.type(), shape);
    const int64_t plane_size = x.shape().Product(2, x.rank());
    DispatchWidth(x.type(), [&]<class Element>() {
      rt.ParallelFor(
          shape[0] * shape[1], static_cast<double>(points), [&](int64_t begin, int64_t end) {
            for (int64_t plane = begin; plane < end; ++plane) {
              const int64_t* offsets = table.Data<int64_t>() + plane / shape[1] * points;
              const auto* in = static_cast<const Element*>(x.bytes()) + plane * plane_size;
              auto* out = static_cast<Element*>(y.mutable_bytes()) + plane * points;
              for (int64_t i = 0; i < points; ++i)
                out[i] = offsets[i] < 0 ? Element{} : in[offsets[i]];
            }
          });
    });
    return y;
  }

  template <class T>
  AxisTaps<T> TapsOnAxis(T coordinate, int64_t length) const {
    const T x = Locate(coordinate, length);
    const T fraction = x - std::floor(x);
    const auto below = static_cast<int64_t>(std::floor(x));
    AxisTaps<T> taps;
    if (mode_ == Interpolation::kLinear) {
      taps.Add(Inside(below, length), 1 - fraction);
      taps.Add(Inside(below + 1, length), fraction);
    } else {
      for (int k = -1; k <= 2; ++k) {
        taps.Add(Inside(below + k, length), CubicWeight<T>(static_cast<T>(k) - fraction, -0.75));
      }
    }
    return taps;
  }

  // Lists the elements of a plane that one point draws on, and returns their number.
  template <class T>
  int64_t ListTaps(const Shape& input, const T* point, int64_t* offsets, T* weights) const {
    const int axes = input.rank() - 2;
    int64_t count = 1;
    offsets[0] = 0;
    weights[0] = 1;
    for (int k = 0; k < axes; ++k) {
      const int64_t length = input[2 + k];
      const AxisTaps<T> taps = TapsOnAxis(point[axes - 1 - k], length);
      // Backwards, as the first block is the source of all.
      for (int tap = taps.count - 1; tap >= 0; --tap) {
        for (int64_t i = 0; i < count; ++i) {
          offsets[tap * count + i] = offsets[i] * length + taps.indices[tap];
          weights[tap * count + i] = weights[i] * taps.weights[tap];
        }
      }
      count *= taps.count;
    }
    return count;
  }

  // Works on blocks of points, whose taps serve all channels.
  template <class T>
  Tensor Mix(RuntimeContext& rt, const Tensor& x, const T* grid, const Shape& shape) const {
    const int axes = x.rank() - 2;
    const int64_t channels = shape[1], points = shape.Product(2, shape.rank());
    const int64_t parts = IsComplex(x.type()) ? 2 : 1;
    const int64_t plane_size = x.shape().Product(2, x.rank()) * parts;
    int64_t most_taps = 1;
    for (int k = 0; k < axes; ++k) {
      most_taps *= std::min<int64_t>(x.dim(2 + k), mode_ == Interpolation::kLinear ? 2 : 4);
    }
    const int64_t block = CeilDiv(1024, most_taps), blocks = CeilDiv(points, block);
    const Tensor input = ForMixing(rt, x, kTypeOf<T>);
    Shape mixed_shape = shape;
    if (parts == 2) mixed_shape.push_back(2);
    Tensor y = rt.Allocate(kTypeOf<T>, mixed_shape);
    const auto cost = static_cast<double>(block * most_taps) * static_cast<double>(channels + 4);
    rt.ParallelFor(shape[0] * blocks, cost, [&](int64_t begin, int64_t end) {
      Tensor offset_table = rt.Allocate(kInt64, {block, most_taps + 1});
      Tensor weight_table = rt.Allocate(kTypeOf<T>, {block, most_taps});
      auto* offsets = offset_table.MutableData<int64_t>();
      int64_t* ends = offsets + block * most_taps;
      T* weights = weight_table.MutableData<T>();
      for (int64_t task = begin; task < end; ++task) {
        const int64_t n = task / blocks, first = task % blocks * block;
        const int64_t count = std::min(block, points - first);
        for (int64_t i = 0, used = 0; i < count; ++i) {
          used += ListTaps(x.shape(), grid + (n * points + first + i) * axes, offsets + used,
                           weights + used);
          ends[i] = used;
        }
        for (int64_t pass = 0; pass < channels * parts; ++pass) {
          const int64_t plane = n * channels + pass / parts, part = pass % parts;
          const T* in = input.Data<T>() + plane * plane_size + part;
          T* out = y.MutableData<T>() + (plane * points + first) * parts + part;
          for (int64_t i = 0, tap = 0; i < count; ++i) {
            T sum = 0;
            for (; tap < ends[i]; ++tap) sum += weights[tap] * in[offsets[tap] * parts];
            out[i * parts] = sum;
          }
        }
      }
    });
    return FromMixed(rt, y, x.type(), false);
  }

  Interpolation mode_;
  Padding padding_;
  bool align_corners_;
};

}  // namespace

void RegisterGridSample() { Register<GridSample>("GridSample", {2, 2}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
