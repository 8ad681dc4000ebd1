// Maximum and average pools, with a few vectors of channels at a time.
#include <array>
#include <limits>
#include <optional>

#include "onnxlight/cpu/convolution/byte_pooling.h"
#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/convolution/operators.h"
#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/reduction.h"
#include "onnxlight/kernels/convolution/window.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/pooling.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// The pixels of a window that lie in the image. Steps are in floats.
struct Patch {
  const float* x;
  int64_t slices;
  int64_t slice_step;
  int64_t rows;
  int64_t row_step;
  int64_t columns;
  int64_t column_step;
  float divisor;
};

// Any number wins over NaN, as in the plain kernel.
HWY_INLINE Floats Larger(Floats best, Floats v) {
  return hn::IfThenElse(hn::Eq(best, best), AtLeast(best, v), v);
}

template <bool kIsMax, int kVectors>
HWY_INLINE void PoolChannels(const Patch& patch, int64_t channel, int64_t lanes, float* y) {
  // Sums of sums keep the error small in a large window.
  constexpr int64_t kPiece = 256;
  const Floats start = kIsMax ? Splat(std::numeric_limits<float>::quiet_NaN()) : Zeros();
  Floats totals[kVectors];
  ONNXLIGHT_UNROLLED
  for (Floats& total : totals) total = start;
  for (int64_t slice = 0; slice < patch.slices; ++slice) {
    for (int64_t i = 0; i < patch.rows; ++i) {
      const float* row = patch.x + slice * patch.slice_step + i * patch.row_step + channel;
      for (int64_t j = 0; j < patch.columns;) {
        Floats sums[kVectors];
        ONNXLIGHT_UNROLLED
        for (int k = 0; k < kVectors; ++k) sums[k] = kIsMax ? totals[k] : start;
        for (const int64_t end = std::min(patch.columns, j + kPiece); j < end; ++j) {
          ONNXLIGHT_UNROLLED
          for (int k = 0; k < kVectors; ++k) {
            const Floats v = LoadUpTo(row + j * patch.column_step + k * kLanes, lanes);
            sums[k] = kIsMax ? Larger(sums[k], v) : sums[k] + v;
          }
        }
        ONNXLIGHT_UNROLLED
        for (int k = 0; k < kVectors; ++k) totals[k] = kIsMax ? sums[k] : totals[k] + sums[k];
      }
    }
  }
  ONNXLIGHT_UNROLLED
  for (int k = 0; k < kVectors; ++k) {
    StoreUpTo(kIsMax ? totals[k] : totals[k] / Splat(patch.divisor), y + channel + k * kLanes,
              lanes);
  }
}

// What the window at one position covers of an axis.
struct Cover {
  Cover(const WindowAxis& axis, int64_t position, bool counts_padding) {
    first = axis.Pixel(position, 0);
    count = divisor = axis.kernel;
    if (first >= 0 && axis.Pixel(position, axis.kernel - 1) < axis.image) return;
    // What ceil_mode adds past the padding never counts.
    const int64_t room = std::max<int64_t>(axis.image + axis.pad_end - first, 0);
    const IndexRange taps = axis.TapsInside(position);
    first = axis.Pixel(position, taps.begin);
    count = taps.size();
    divisor = counts_padding ? std::min(axis.kernel, CeilDiv(room, axis.dilation)) : count;
  }

  int64_t first;
  int64_t count;
  int64_t divisor;
};

// The pixels of the result are numbered through all images.
template <bool kIsMax>
void PoolPixels(const std::array<WindowAxis, 3>& axes, bool counts_padding, int64_t channels,
                const float* x, float* y, IndexRange pixels) {
  const auto& [slices, rows, columns] = axes;
  const int64_t row_size = columns.image * channels;
  const int64_t slice_size = rows.image * row_size;
  const int64_t width = columns.positions;
  for (int64_t line = pixels.begin / width; line * width < pixels.end; ++line) {
    const int64_t plane = line / rows.positions;
    const float* image = x + plane / slices.positions * slices.image * slice_size;
    const Cover deep(slices, plane % slices.positions, counts_padding);
    const Cover down(rows, line % rows.positions, counts_padding);
    const int64_t end = std::min(width, pixels.end - line * width);
    for (int64_t column = std::max<int64_t>(pixels.begin - line * width, 0); column < end;
         ++column) {
      const Cover across(columns, column, counts_padding);
      float* result = y + (line * width + column) * channels;
      if (deep.count == 0 || down.count == 0 || across.count == 0) {
        std::fill_n(result, channels, kIsMax ? std::numeric_limits<float>::lowest() : 0.0F);
        continue;
      }
      const Patch patch{
          image + deep.first * slice_size + down.first * row_size + across.first * channels,
          deep.count,
          deep.count > 1 ? slices.dilation * slice_size : 0,
          down.count,
          down.count > 1 ? rows.dilation * row_size : 0,
          across.count,
          across.count > 1 ? columns.dilation * channels : 0,
          static_cast<float>(deep.divisor) * static_cast<float>(down.divisor) *
              static_cast<float>(across.divisor)};
      int64_t channel = 0;
      for (; channel + 4 * kLanes <= channels; channel += 4 * kLanes) {
        PoolChannels<kIsMax, 4>(patch, channel, kLanes, result);
      }
      for (; channel < channels; channel += kLanes) {
        PoolChannels<kIsMax, 1>(patch, channel, channels - channel, result);
      }
    }
  }
}

auto* PoolFunction(bool is_max) { return is_max ? PoolPixels<true> : PoolPixels<false>; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// Without a kernel_shape its window is the whole image.
class Pool final : public TunedKernel {
 public:
  Pool(Attributes& attrs, bool is_max, bool is_channels_last)
      : is_max_(is_max),
        is_channels_last_(is_channels_last),
        counts_padding_(attrs.Bool("count_include_pad", false)) {
    attrs.Ignore("storage_order");  // It is for the indices, which the plain kernel gives.
    if (attrs.Has("kernel_shape")) window_ = WindowAttributes::OfPool(attrs);
  }

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (x.rank() < 3 || x.rank() > 5 || x.empty()) return false;
    if (is_max_ && window_ && is_channels_last_ && (x.type() == kUint8 || x.type() == kInt8)) {
      rt.SetOutput(0, MaxPoolOfBytes(rt, x, *window_));
      return true;
    }
    if (!IsFloatOrHalf(x.type())) return false;
    const FloatInput floats(rt, &x);
    const Tensor& image = *floats.tensor();
    if (!window_ && !is_max_) {
      SetFloatOutput(rt, GlobalAverages(rt, image), x.type());
    } else if (is_channels_last_) {
      SetFloatOutput(rt, Pooled(rt, image), x.type());
    } else {
      SetFloatOutput(rt, Planar(rt, Pooled(rt, ChannelsLast(rt, image))), x.type());
    }
    return true;
  }

  Tensor GlobalAverages(RuntimeContext& rt, const Tensor& x) const {
    const int first = is_channels_last_ ? 1 : 2;
    const int last = first + x.rank() - 2;
    Shape shape = x.shape();
    const AroundAxis around(
        {shape.Product(0, first), shape.Product(first, last), shape.Product(last, x.rank())}, 1);
    std::fill(shape.begin() + first, shape.begin() + last, 1);
    Tensor y = rt.Allocate(kFloat, shape);
    Average(rt, x.Data<float>(), around, y.MutableData<float>());
    return y;
  }

  Tensor Pooled(RuntimeContext& rt, const Tensor& x) const {
    std::array<WindowAxis, 3> axes;  // Those that the image lacks come first.
    Shape shape = x.shape();
    std::fill(shape.begin() + 1, shape.end() - 1, 1);
    if (window_) {
      const Window window = window_->Slide(Planar(x.shape()));
      const size_t rank = std::min(window.axes.size(), axes.size());
      std::copy_n(window.axes.rbegin(), rank, axes.rbegin());
      shape = ChannelsLast(window.PositionsShape(x.dim(0), x.dim(-1)));
    } else {
      axes[2].image = axes[2].kernel = x.shape().Product(1, x.rank() - 1);
    }
    Tensor y = rt.Allocate(kFloat, shape);
    const int64_t channels = x.dim(-1);
    int64_t taps = 1;
    for (const WindowAxis& axis : axes) taps *= std::min(axis.kernel, axis.image);
    auto* const pool = ONNXLIGHT_DISPATCH(PoolFunction)(is_max_);
    rt.ParallelFor(y.size() / channels, static_cast<double>(taps * (channels + 16)) / 8,
                   [&](int64_t begin, int64_t end) {
                     pool(axes, counts_padding_, channels, x.Data<float>(), y.MutableData<float>(),
                          {begin, end});
                   });
    return y;
  }

  bool is_max_;
  bool is_channels_last_;
  bool counts_padding_;
  std::optional<WindowAttributes> window_;
};

template <bool kIsMax>
TunedKernel* MakePool(Attributes& attrs, RuntimeContext& rt) {
  if (rt.HasOutput(1)) return Decline(rt, "the indices are asked for");
  return new Pool(attrs, kIsMax, false);
}

}  // namespace

void RegisterPooling(Backend& backend) {
  Replace(backend, "MaxPool", MakePool<true>);
  Replace(backend, "GlobalMaxPool", MakePool<true>);
  Replace(backend, "AveragePool", MakePool<false>);
  Replace(backend, "GlobalAveragePool", MakePool<false>);
  RegisterFused(backend, "Pool", [](Attributes& attrs, RuntimeContext& /*rt*/) -> TunedKernel* {
    return new Pool(attrs, attrs.Bool("is_max", false), true);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
