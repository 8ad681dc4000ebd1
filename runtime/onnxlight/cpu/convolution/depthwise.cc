// Convolution of each channel alone, with a vector of channels at a time.
#include <bit>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/depthwise.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// With the taps of a row, their sums fill 16 registers. Image sizes are often its multiples.
constexpr int kStrip = 7;

// Up to kStrip neighbours in a row of the result. All is copied here, where the compiler can see
// that no store changes it.
struct Strip {
  const void* image;
  uint32_t byte_mask;
  float byte_origin;
  const float* weights;
  const float* bias;
  int64_t channels;
  int64_t tap_size;
  Sweep rows;
  Sweep columns;
  int64_t top;  // The first pixel read.
  int64_t left;
  int64_t count;
  const float* addend;
  float* y;
  float low;
  float high;
};

HWY_INLINE bool IsBelow(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

// Under the exponent of 2^23 a byte is a float that much larger, so none is converted.
constexpr float kByteBias = 0x1p23F;

HWY_INLINE Floats LoadPixel(const Strip& /*s*/, const float* from, int64_t lanes) {
  return LoadUpTo(from, lanes);
}

// Less the zero point.
HWY_INLINE Floats LoadPixel(const Strip& s, const uint8_t* from, int64_t lanes) {
  constexpr hn::RebindToUnsigned<FloatTag> kWords;
  uint8_t rest[kLanes] = {};
  if (lanes < kLanes) std::copy_n(from, lanes, rest);
  const auto codes = hn::LoadU(hn::Rebind<uint8_t, FloatTag>(), lanes < kLanes ? rest : from);
  const auto bits = hn::Xor(hn::PromoteTo(kWords, codes), hn::Set(kWords, s.byte_mask));
  return hn::BitCast(kFloats, bits) - Splat(s.byte_origin);
}

HWY_INLINE void Finish(const Strip& s, const Floats (&sums)[kStrip], int64_t channel,
                       int64_t lanes) {
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kStrip; ++i) {
    if (i == s.count) break;
    const int64_t offset = i * s.channels + channel;
    const Floats sum = s.addend != nullptr ? sums[i] + LoadUpTo(s.addend + offset, lanes) : sums[i];
    StoreUpTo(Clamped(sum, Splat(s.low), Splat(s.high)), s.y + offset, lanes);
  }
}

template <class Pixel>
void FilterAnyStrip(const Strip& strip) {
  const Strip s = strip;
  const auto* image = static_cast<const Pixel*>(s.image);
  for (int64_t channel = 0; channel < s.channels; channel += kLanes) {
    const int64_t lanes = s.channels - channel;
    Floats sums[kStrip];
    ONNXLIGHT_UNROLLED
    for (Floats& sum : sums) sum = Load(s.bias + channel);
    const float* weights = s.weights + channel;
    for (int64_t i = 0; i < s.rows.reach; ++i) {
      const int64_t row = s.top + i * s.rows.dilation;
      const int64_t width = IsBelow(row, s.rows.input) ? s.columns.input : 0;
      const Pixel* line = image + (width != 0 ? row * width * s.channels : 0) + channel;
      for (int64_t j = 0; j < s.columns.reach; ++j, weights += s.tap_size) {
        const Floats weight = Load(weights);
        int64_t column = s.left + j * s.columns.dilation;
        ONNXLIGHT_UNROLLED
        for (Floats& sum : sums) {
          const Floats x =
              IsBelow(column, width) ? LoadPixel(s, line + column * s.channels, lanes) : Zeros();
          sum = hn::MulAdd(x, weight, sum);
          column += s.columns.stride;
        }
      }
    }
    Finish(s, sums, channel, lanes);
  }
}

// Loads each pixel of a row once for all the windows that hold it.
template <class Pixel, int kTaps, int kStride>
void FilterStrip(const Strip& strip) {
  constexpr int kSpan = (kStrip - 1) * kStride + kTaps;
  const Strip s = strip;
  const auto* image = static_cast<const Pixel*>(s.image);
  uint32_t inside = 0;
  for (int j = 0; j < kSpan; ++j) inside |= (IsBelow(s.left + j, s.columns.input) ? 1U : 0U) << j;
  const int64_t left = inside != 0 ? s.left : 0;
  for (int64_t next = 0; next < s.channels; next += kLanes) {
    // The last vector may overlap the one before.
    const int64_t channel = std::min(next, s.channels - kLanes);
    Floats sums[kStrip];
    ONNXLIGHT_UNROLLED
    for (Floats& sum : sums) sum = Load(s.bias + channel);
    const float* weights = s.weights + channel;
    for (int64_t i = 0; i < s.rows.reach; ++i) {
      Floats taps[kTaps];
      ONNXLIGHT_UNROLLED
      for (Floats& tap : taps) {
        tap = Load(weights);
        weights += s.tap_size;
      }
      const int64_t row = s.top + i * s.rows.dilation;
      const uint32_t present = IsBelow(row, s.rows.input) ? inside : 0;
      int64_t offset = ((present != 0 ? row : 0) * s.columns.input + left) * s.channels + channel;
      // The rows that the row before did not read are new to the cache.
      if (sizeof(Pixel) > 1 && i + s.rows.stride >= s.rows.reach) {
        uintptr_t ahead =
            reinterpret_cast<uintptr_t>(s.image) + (offset + kSpan * s.channels) * sizeof(float);
        ONNXLIGHT_UNROLLED
        for (int j = 0; j < kStrip * kStride; ++j, ahead += s.channels * sizeof(float))
          Prefetch(ahead);
      }
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kSpan; ++j, offset += s.channels) {
        const Floats x =
            HWY_LIKELY((present >> j & 1) != 0) ? LoadPixel(s, image + offset, kLanes) : Zeros();
        ONNXLIGHT_UNROLLED
        for (int k = 0; k < kStrip; ++k) {
          const int tap = j - k * kStride;
          if (tap >= 0 && tap < kTaps) sums[k] = hn::MulAdd(x, taps[tap], sums[k]);
        }
      }
    }
    Finish(s, sums, channel, kLanes);
  }
}

template <class Pixel>
auto* StripFunction(const Sweep& columns, int64_t channels) {
  const auto is = [&](int taps, int stride) {
    return channels >= kLanes && columns.dilation == 1 && columns.reach == taps &&
           columns.stride == stride;
  };
  if (is(3, 1)) return FilterStrip<Pixel, 3, 1>;
  if (is(3, 2)) return FilterStrip<Pixel, 3, 2>;
  if (is(5, 1)) return FilterStrip<Pixel, 5, 1>;
  if (is(5, 2)) return FilterStrip<Pixel, 5, 2>;
  return is(7, 1) ? FilterStrip<Pixel, 7, 1> : FilterAnyStrip<Pixel>;
}

// The strips are numbered through all rows of all images.
void FilterStrips(core::runtime::RuntimeContext& rt, const Filters& filters,
                  const ConvolutionJob& job, const ByteImages& bytes, int64_t begin, int64_t end) {
  const Panel& panel = filters.panels[0];
  const int64_t channels = filters.outputs;
  const bool is_clamp = job.after.kind == Activation::kClamp;
  const Activation clamp = is_clamp ? job.after : Activation();
  Strip strip{};
  strip.weights = filters.WeightsOf(job, panel);
  strip.bias = filters.BiasOf(panel);
  strip.channels = channels;
  strip.tap_size = panel.width;
  strip.rows = job.rows;
  strip.columns = job.columns;
  strip.low = clamp.alpha;
  strip.high = clamp.beta;
  strip.byte_mask = std::bit_cast<uint32_t>(kByteBias) | bytes.x_scheme.flip;
  strip.byte_origin = kByteBias + static_cast<float>(bytes.x_scheme.zero);
  auto* const filter = bytes.x != nullptr ? StripFunction<uint8_t>(job.columns, channels)
                                          : StripFunction<float>(job.columns, channels);
  core::runtime::Tensor floats;
  if (bytes.y != nullptr) floats = rt.Allocate(core::runtime::kFloat, {kStrip, channels});
  const int64_t width = job.columns.output;
  const int64_t per_row = onnx_kernels::CeilDiv(width, kStrip);
  for (int64_t row = begin / per_row; row * per_row < end; ++row) {
    const int64_t start = row / job.rows.output * job.rows.input * job.columns.input * channels;
    strip.image = bytes.x != nullptr ? static_cast<const void*>(bytes.x + start) : job.x + start;
    strip.top = job.rows.origin + row % job.rows.output * job.rows.stride;
    const int64_t last = std::min(per_row, end - row * per_row);
    for (int64_t i = std::max<int64_t>(begin - row * per_row, 0); i < last; ++i) {
      const int64_t offset = (row * width + i * kStrip) * channels;
      strip.left = job.columns.origin + i * kStrip * job.columns.stride;
      strip.count = std::min<int64_t>(kStrip, width - i * kStrip);
      strip.addend = job.addend != nullptr ? job.addend + offset : nullptr;
      strip.y = bytes.y != nullptr ? floats.MutableData<float>() : job.y + offset;
      filter(strip);
      if (!is_clamp) Activate(job.after, strip.y, strip.y, strip.count * channels);
      if (bytes.y != nullptr)
        bytes.y_scheme.Quantize(strip.y, bytes.y + offset, strip.count * channels);
    }
  }
}

int64_t StripLength() { return kStrip; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void ConvolveDepthwise(core::runtime::RuntimeContext& rt, const Filters& filters,
                       const ConvolutionJob& job, const ByteImages& bytes) {
  const int64_t length = ONNXLIGHT_DISPATCH(StripLength)();
  const int64_t strips =
      job.batch * job.rows.output * onnx_kernels::CeilDiv(job.columns.output, length);
  const auto cost = static_cast<double>(length * filters.outputs * (filters.taps + 8)) / 16;
  rt.ParallelFor(strips, cost, [&](int64_t begin, int64_t end) {
    ONNXLIGHT_DISPATCH(FilterStrips)(rt, filters, job, bytes, begin, end);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
