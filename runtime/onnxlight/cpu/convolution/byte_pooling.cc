#include "onnxlight/cpu/convolution/byte_pooling.h"

#include <array>

#include "onnxlight/cpu/convolution/layout.h"
#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/byte_pooling.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// Each of these takes the pixels of a window that lie in the image, as distances from `x`.
using Pixels = std::span<const int64_t>;

// There must be a whole vector of channels. The last may overlap the one before.
template <class Tag>
HWY_INLINE void LargestIn(Tag tag, const uint8_t* x, Pixels pixels, int64_t channels, uint8_t flip,
                          uint8_t* y) {
  const auto lanes = static_cast<int64_t>(hn::Lanes(tag));
  const auto flips = hn::Set(tag, flip);
  for (int64_t next = 0; next < channels; next += lanes) {
    const int64_t channel = std::min(next, channels - lanes);
    auto best = hn::Zero(tag);
    for (const int64_t pixel : pixels) {
      best = hn::Max(best, hn::Xor(hn::LoadU(tag, x + pixel + channel), flips));
    }
    hn::StoreU(hn::Xor(best, flips), tag, y + channel);
  }
}

void Largest(const uint8_t* x, Pixels pixels, int64_t channels, uint8_t flip, uint8_t* y) {
  if (channels >= kCodeLanes) return LargestIn(kManyCodes, x, pixels, channels, flip, y);
  if (channels >= 16) return LargestIn(hn::CappedTag<uint8_t, 16>(), x, pixels, channels, flip, y);
  LargestIn(hn::CappedTag<uint8_t, 1>(), x, pixels, channels, flip, y);
}

// The result is float unless it has a range, and is then in steps of its scale.
void Mean(const uint8_t* x, Pixels pixels, int64_t channels, const ByteScheme& scheme,
          float divisor, const CodeRange* range, void* y) {
  const Ints flip = SplatInt(scheme.flip);
  const Ints start = SplatInt(-scheme.zero * static_cast<int32_t>(pixels.size()));
  for (int64_t channel = 0; channel < channels; channel += kLanes) {
    const int64_t count = channels - channel;
    const uint8_t* from = x + channel;
    Ints sum = start;
    if (count >= kLanes) {
      for (const int64_t pixel : pixels) sum = sum + hn::Xor(LoadCodes(from + pixel, kLanes), flip);
    } else {
      for (const int64_t pixel : pixels) sum = sum + hn::Xor(LoadCodes(from + pixel, count), flip);
    }
    const Floats mean = hn::ConvertTo(kFloats, sum) * Splat(scheme.scale) / Splat(divisor);
    if (range != nullptr) {
      StoreCodes(Rounder(*range)(mean), static_cast<uint8_t*>(y) + channel, count);
    } else {
      StoreUpTo(mean, static_cast<float*>(y) + channel, count);
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The windows of a pool. Without attributes there is one, of the whole image.
class ByteWindows {
 public:
  // Gets the window's first pixel, all of its pixels, and its size with the padding.
  using Visit = utils::FunctionRef<void(int64_t position, const uint8_t* x,
                                        std::span<const int64_t> pixels, float padded_size)>;

  ByteWindows(const Tensor& x, const WindowAttributes* attributes) : x_(x), shape_(x.shape()) {
    if (attributes == nullptr) {
      std::fill(shape_.begin() + 1, shape_.end() - 1, 1);
      axes_[2].image = axes_[2].kernel = x.shape().Product(1, x.rank() - 1);
      return;
    }
    const Window window = attributes->Slide(Planar(x.shape()));
    std::ranges::copy(window.axes, axes_.end() - window.rank());
    shape_ = ChannelsLast(window.PositionsShape(x.dim(0), x.dim(-1)));
  }

  const Shape& shape() const { return shape_; }
  int64_t most_pixels() const {
    int64_t pixels = 1;
    for (const WindowAxis& axis : axes_) pixels *= std::min(axis.kernel, axis.image);
    return pixels;
  }

  void ForEach(RuntimeContext& rt, Visit visit) const {
    const int64_t width = axes_[2].positions;
    const int64_t lines = x_.dim(0) * axes_[0].positions * axes_[1].positions;
    const double cost = static_cast<double>(width) * static_cast<double>(most_pixels() + 8) *
                        static_cast<double>(x_.dim(-1) + 64) / 32;
    rt.ParallelFor(lines, cost, [&](int64_t begin, int64_t end) {
      Tensor room = rt.Allocate(kInt64, {most_pixels()});
      for (int64_t line = begin; line < end; ++line) VisitLine(line, room, visit);
    });
  }

 private:
  // What the window at one position covers of an axis.
  struct Reach {
    Reach(const WindowAxis& axis, int64_t position)
        : first(axis.Pixel(position, 0)), count(axis.kernel), padded(axis.kernel) {
      if (first >= 0 && axis.Pixel(position, axis.kernel - 1) < axis.image) return;
      // What ceil_mode adds past the padding never counts.
      const int64_t room = std::max<int64_t>(axis.image + axis.pad_end - first, 0);
      padded = std::min(axis.kernel, CeilDiv(room, axis.dilation));
      const IndexRange taps = axis.TapsInside(position);
      count = taps.size();
      first = count != 0 ? axis.Pixel(position, taps.begin) : 0;
    }

    int64_t first;
    int64_t count;
    int64_t padded;
  };

  void VisitLine(int64_t line, Tensor& room, Visit visit) const {
    const auto& [depth, height, width] = axes_;
    const int64_t channels = x_.dim(-1);
    const int64_t row_size = width.image * channels;
    const int64_t slice_size = height.image * row_size;
    const int64_t slice = line / height.positions;
    const Reach deep(depth, slice % depth.positions);
    const Reach down(height, line % height.positions);
    const uint8_t* corner = static_cast<const uint8_t*>(x_.bytes()) +
                            (slice / depth.positions * depth.image + deep.first) * slice_size +
                            down.first * row_size;
    auto* const pixels = room.MutableData<int64_t>();
    int64_t* end = pixels;
    int64_t listed_columns = 0;
    for (int64_t column = 0; column < width.positions; ++column) {
      const Reach across(width, column);
      if (across.count != listed_columns) {
        listed_columns = across.count;
        end = pixels;
        for (int64_t i = 0; i < deep.count; ++i) {
          for (int64_t j = 0; j < down.count; ++j) {
            const int64_t row = i * depth.dilation * slice_size + j * height.dilation * row_size;
            for (int64_t k = 0; k < across.count; ++k) *end++ = row + k * width.dilation * channels;
          }
        }
      }
      visit(line * width.positions + column, corner + across.first * channels, {pixels, end},
            static_cast<float>(deep.padded) * static_cast<float>(down.padded) *
                static_cast<float>(across.padded));
    }
  }

  const Tensor& x_;
  Shape shape_;
  std::array<WindowAxis, 3> axes_;  // Those that the image lacks come first.
};

// An average pool of dequantized bytes, which may be quantized again.
class ByteAverage final : public TunedKernel {
 public:
  explicit ByteAverage(Attributes& attrs)
      : counts_padding_(attrs.Bool("count_include_pad", false)),
        input_(ByteScheme::Read(attrs, kInputSchemeAttribute)),
        result_(ByteScheme::Read(attrs, kResultSchemeAttribute)) {
    if (attrs.Has("kernel_shape")) window_ = WindowAttributes::OfPool(attrs);
  }

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (!input_ || x.type() != input_->type() || x.rank() < 3 || x.rank() > 5 || x.empty()) {
      return false;
    }
    const ByteWindows windows(x, window_ ? &*window_ : nullptr);
    if (windows.most_pixels() > INT32_MAX / 255) return false;
    Tensor& y = rt.Output(0, result_ ? result_->type() : kFloat, windows.shape());
    ByteScheme scheme = *input_;
    const CodeRange range = result_ ? result_->Range() : CodeRange();
    if (result_) scheme.scale /= result_->scale;
    const int64_t channels = x.dim(-1);
    const int64_t pixel_size = channels * BitsOf(y.type()) / 8;
    auto* to = static_cast<uint8_t*>(y.mutable_bytes());
    auto& mean = ONNXLIGHT_DISPATCH(Mean);
    windows.ForEach(rt, [&](int64_t position, const uint8_t* from, std::span<const int64_t> pixels,
                            float padded_size) {
      const float size = counts_padding_ ? padded_size : static_cast<float>(pixels.size());
      mean(from, pixels, channels, scheme, std::max(size, 1.0F), result_ ? &range : nullptr,
           to + position * pixel_size);
    });
    return true;
  }

  bool counts_padding_;
  std::optional<ByteScheme> input_;
  std::optional<ByteScheme> result_;
  std::optional<WindowAttributes> window_;
};

}  // namespace

Tensor MaxPoolOfBytes(RuntimeContext& rt, const Tensor& x, const WindowAttributes& window) {
  const ByteWindows windows(x, &window);
  Tensor y = rt.Allocate(x.type(), windows.shape());
  const int64_t channels = x.dim(-1);
  const uint8_t flip = FlipOf(x.type());
  auto* to = static_cast<uint8_t*>(y.mutable_bytes());
  auto& largest = ONNXLIGHT_DISPATCH(Largest);
  windows.ForEach(rt, [&](int64_t position, const uint8_t* from, std::span<const int64_t> pixels,
                          float /*padded_size*/) {
    largest(from, pixels, channels, flip, to + position * channels);
  });
  return y;
}

void RegisterBytePooling(Backend& backend) {
  RegisterFused(backend, "ByteAverage", Make<ByteAverage>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
