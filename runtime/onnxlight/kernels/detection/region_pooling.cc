// RoiAlign and MaxRoiPool.
#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "onnxlight/kernels/detection/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Time grows with its square, and no model has a use for more.
constexpr int64_t kMaxSamplingRatio = 1024;

void RequireImage(int64_t index, const Tensor& x) {
  Require(index >= 0 && index < x.dim(0),
          {"batch index ", index, " is outside [0, ", x.dim(0) - 1, "]"});
}

// The samples of each bin along one axis of a region. Those off the image, worth 0, are left out.
template <class T>
class BinSamples {
 public:
  struct Sample {
    int64_t low;
    int64_t high;
    T high_weight;
  };

  BinSamples(RuntimeContext& rt, T start, T size, int64_t bins, int64_t ratio, int64_t length) {
    const T bin_size = size / static_cast<T>(bins);
    per_bin_ = ratio > 0 ? ratio : std::max<int64_t>(NumberCast<int64_t>(std::ceil(bin_size)), 0);
    // Adaptive samples are over half a pixel apart, so few of a huge bin's can be on the image.
    room_ = ratio > 0 ? ratio : std::min(per_bin_, 2 * length + 8);
    counts_ = rt.Zeros(kInt64, {bins});
    samples_ = rt.Allocate(kUint8, {bins, room_, int64_t{sizeof(Sample)}});
    for (int64_t bin = 0; bin < bins; ++bin) {
      const T origin = start + static_cast<T>(bin) * bin_size;
      const auto grid = static_cast<T>(per_bin_);
      const auto off_image =
          room_ < per_bin_ ? NumberCast<int64_t>((-1 - origin) / bin_size * grid - 2) : 0;
      const int64_t first = std::clamp<int64_t>(off_image, 0, per_bin_ - room_);
      Sample* out = static_cast<Sample*>(samples_.mutable_bytes()) + bin * room_;
      int64_t& count = counts_.MutableData<int64_t>()[bin];
      for (int64_t i = first; i < first + room_; ++i) {
        const T x = origin + (static_cast<T>(i) + T{0.5}) * bin_size / grid;
        if (std::isnan(x) || x < -1 || x > static_cast<T>(length)) continue;
        const int64_t low = std::clamp<int64_t>(static_cast<int64_t>(x), 0, length - 1);
        const int64_t high = std::min(low + 1, length - 1);
        out[count++] = {low, high, high == low ? 0 : std::max<T>(x, 0) - static_cast<T>(low)};
      }
    }
  }

  int64_t per_bin() const { return per_bin_; }
  std::span<const Sample> operator[](int64_t bin) const {
    return {static_cast<const Sample*>(samples_.address()) + bin * room_,
            static_cast<size_t>(counts_.Data<int64_t>()[bin])};
  }

 private:
  int64_t per_bin_;
  int64_t room_;
  Tensor counts_;
  Tensor samples_;
};

class RoiAlign final : public KernelBase {
 public:
  RoiAlign(Attributes& attrs, int opset)
      : takes_max_(attrs.Choice("mode", {"avg", "max"}) == 1),
        half_pixel_(opset >= 16),
        scale_(attrs.Float("spatial_scale", 1)),
        height_(attrs.Int("output_height", 1)),
        width_(attrs.Int("output_width", 1)),
        ratio_(attrs.Int("sampling_ratio", 0)) {
    if (attrs.Has("coordinate_transformation_mode")) {
      half_pixel_ =
          attrs.Choice("coordinate_transformation_mode", {"half_pixel", "output_half_pixel"}) == 0;
    }
    Require(height_ > 0 && width_ > 0, {"output_height and output_width must be positive"});
    if (ratio_ < 0 || ratio_ > kMaxSamplingRatio) {
      Fail(ratio_ < 0 ? wire::kBadModel : wire::kUnsupported,
           {"sampling_ratio ", ratio_, " is outside [0, ", kMaxSamplingRatio, "]"});
    }
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 4, "X");
    RequireRank(rt.Input(2), 1, "batch_indices");
    const Shape images = ReadInts(rt.Input(2), "batch_indices");
    RequireShape(rt.Input(1), {images.rank(), 4}, "rois");
    for (const int64_t image : images) RequireImage(image, x);
    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor input = InputAs<T>(rt, 0);
      const Tensor rois = InputAs<T>(rt, 1);
      Tensor y = rt.Zeros(kTypeOf<T>, {images.rank(), x.dim(1), height_, width_});
      const int64_t region_size = y.shape().Product(1, 4);
      rt.ParallelFor(x.empty() ? 0 : images.rank(), 32 * static_cast<double>(region_size),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t i = begin; i < end; ++i) {
                         PoolRegion(rt, input, images[i], rois.Data<T>() + 4 * i,
                                    y.MutableData<T>() + i * region_size);
                       }
                     });
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  template <class T>
  BinSamples<T> SampleAxis(RuntimeContext& rt, T from, T to, int64_t bins, int64_t length) const {
    const T shift = half_pixel_ ? T{0.5} : T{0};
    const T start = from * scale_ - shift;
    const T size = to * scale_ - shift - start;
    return {rt, start, half_pixel_ ? size : std::max<T>(size, 1), bins, ratio_, length};
  }

  template <class T>
  void PoolRegion(RuntimeContext& rt, const Tensor& x, int64_t image, const T* roi, T* out) const {
    const int64_t channels = x.dim(1), height = x.dim(2), width = x.dim(3);
    const BinSamples<T> rows = SampleAxis(rt, roi[1], roi[3], height_, height);
    const BinSamples<T> columns = SampleAxis(rt, roi[0], roi[2], width_, width);
    const T total =
        std::max<T>(static_cast<T>(rows.per_bin()) * static_cast<T>(columns.per_bin()), 1);
    for (int64_t channel = 0; channel < channels; ++channel) {
      const T* plane = x.Data<T>() + (image * channels + channel) * height * width;
      for (int64_t i = 0; i < height_; ++i) {
        for (int64_t j = 0; j < width_; ++j)
          *out++ = PoolBin(plane, width, rows[i], columns[j], total);
      }
    }
  }

  // The maximum is that of the weighted corners, not of the samples, as ONNX's test case has it.
  template <class T, class Samples>
  T PoolBin(const T* plane, int64_t width, Samples rows, Samples columns, T total) const {
    const bool is_whole = static_cast<T>(rows.size() * columns.size()) == total;
    T result = takes_max_ && is_whole ? -std::numeric_limits<T>::infinity() : 0;
    for (const auto& row : rows) {
      const T* upper = plane + row.low * width;
      const T* lower = plane + row.high * width;
      for (const auto& column : columns) {
        const T down = row.high_weight, right = column.high_weight;
        const T a = (1 - down) * (1 - right) * upper[column.low];
        const T b = (1 - down) * right * upper[column.high];
        const T c = down * (1 - right) * lower[column.low];
        const T d = down * right * lower[column.high];
        result = takes_max_ ? std::max({result, a, b, c, d}) : result + (a + b + c + d);
      }
    }
    return takes_max_ ? result : result / total;
  }

  bool takes_max_;
  bool half_pixel_;
  float scale_;
  int64_t height_;
  int64_t width_;
  int64_t ratio_;
};

class MaxRoiPool final : public KernelBase {
 public:
  explicit MaxRoiPool(Attributes& attrs)
      : bins_(attrs.Ints("pooled_shape")), scale_(attrs.Float("spatial_scale", 1)) {
    Require(bins_.rank() == 2 && bins_[0] > 0 && bins_[1] > 0,
            {"pooled_shape must be 2 positive numbers"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    RequireRank(x, 4, "X");
    RequireRank(rt.Input(1), 2, "rois");
    const int64_t count = rt.Input(1).dim(0), channels = x.dim(1);
    RequireShape(rt.Input(1), {count, 5}, "rois");
    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor input = InputAs<T>(rt, 0);
      const Tensor regions = InputAs<T>(rt, 1);
      const T* rois = regions.Data<T>();
      for (int64_t i = 0; i < count; ++i) RequireImage(NumberCast<int64_t>(rois[5 * i]), x);
      Tensor y = rt.Zeros(kTypeOf<T>, {count, channels, bins_[0], bins_[1]});
      const int64_t plane_size = x.dim(2) * x.dim(3);
      rt.ParallelFor(x.empty() ? 0 : count * channels, static_cast<double>(plane_size),
                     [&](int64_t begin, int64_t end) {
                       for (int64_t task = begin; task < end; ++task) {
                         const T* roi = rois + task / channels * 5;
                         const int64_t plane =
                             NumberCast<int64_t>(roi[0]) * channels + task % channels;
                         PoolPlane(input.Data<T>() + plane * plane_size, x.dim(2), x.dim(3), roi,
                                   y.MutableData<T>() + task * bins_[0] * bins_[1]);
                       }
                     });
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  // The first pixel of a bin on one axis, and the one after its last.
  template <class T>
  std::pair<int64_t, int64_t> Bounds(T from, T to, int64_t bin, int64_t bins,
                                     int64_t length) const {
    const T start = std::round(from * scale_);
    const T bin_size = std::max<T>(std::round(to * scale_) - start + 1, 1) / static_cast<T>(bins);
    const auto pixel = [&](T offset) {
      return std::clamp<int64_t>(NumberCast<int64_t>(start + offset), 0, length);
    };
    return {pixel(std::floor(static_cast<T>(bin) * bin_size)),
            pixel(std::ceil(static_cast<T>(bin + 1) * bin_size))};
  }

  // Leaves an empty bin as it is.
  template <class T>
  void PoolPlane(const T* plane, int64_t height, int64_t width, const T* roi, T* out) const {
    for (int64_t i = 0; i < bins_[0]; ++i) {
      const auto [top, bottom] = Bounds(roi[2], roi[4], i, bins_[0], height);
      for (int64_t j = 0; j < bins_[1]; ++j, ++out) {
        const auto [left, right] = Bounds(roi[1], roi[3], j, bins_[1], width);
        if (top >= bottom || left >= right) continue;
        T best = -std::numeric_limits<T>::infinity();
        for (int64_t row = top; row < bottom; ++row) {
          for (int64_t column = left; column < right; ++column)
            best = std::max(best, plane[row * width + column]);
        }
        *out = best;
      }
    }
  }

  Shape bins_;
  float scale_;
};

}  // namespace

void RegisterRegionPooling() {
  Register<RoiAlign>("RoiAlign", {3, 3});
  Register<MaxRoiPool>("MaxRoiPool", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
