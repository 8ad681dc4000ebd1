#include "onnxlight/cpu/convolution/depthwise_strips.h"

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/depthwise_strips.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr int kStrip = Strip::kLength;

HWY_INLINE bool IsBelow(int64_t index, int64_t limit) {
  return static_cast<uint64_t>(index) < static_cast<uint64_t>(limit);
}

HWY_INLINE void Finish(const Strip& s, const Floats (&sums)[kStrip], int64_t channel,
                       int64_t lanes) {
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kStrip; ++i) {
    if (i == s.count) break;
    const int64_t offset = i * s.y_step + channel;
    const Floats sum = s.addend != nullptr ? sums[i] + LoadUpTo(s.addend + offset, lanes) : sums[i];
    StoreUpTo(Clamped(sum, Splat(s.low), Splat(s.high)), s.y + offset, lanes);
  }
}

// Moves each sum to the next lane of its group, whose size is a power of two.
HWY_INLINE void Turn(Floats (&sums)[kStrip], int64_t turns) {
  constexpr hn::RebindToSigned<FloatTag> kIndices;
  const auto lanes = hn::Iota(kIndices, 0);
  const auto within = hn::Set(kIndices, static_cast<int32_t>(turns - 1));
  const auto before = hn::Or(hn::AndNot(within, lanes), hn::And(within, lanes + within));
  const auto indices = hn::IndicesFromVec(kFloats, before);
  ONNXLIGHT_UNROLLED
  for (Floats& sum : sums) sum = hn::TableLookupLanes(sum, indices);
}

HWY_INLINE void AddAnyLine(const Strip& s, const Strip::Line& line, const float* weights,
                           int64_t channel, Floats (&sums)[kStrip]) {
  const float* const pixels = line.pixels;
  const int64_t width = pixels != nullptr ? s.width : 0;
  for (int64_t tap = 0; tap < s.taps; ++tap) {
    const Floats weight = Load(weights + tap * s.tap_step);
    int64_t column = s.left + tap * s.dilation;
    ONNXLIGHT_UNROLLED
    for (Floats& sum : sums) {
      const Floats x = HWY_LIKELY(IsBelow(column, width))
                           ? LoadUpTo(pixels + column * s.channels + channel, s.channels - channel)
                           : Zeros();
      sum = hn::MulAdd(x, weight, sum);
      column += s.stride;
    }
  }
}

void FilterAnyStrip(const Strip& strip) {
  const Strip s = strip;  // The compiler sees that no store changes a copy.
  for (int64_t channel = 0; channel < s.channels; channel += kLanes) {
    Floats sums[kStrip];
    ONNXLIGHT_UNROLLED
    for (Floats& sum : sums) sum = Load(s.bias + channel);
    for (int64_t turn = 0; turn < s.turns; ++turn) {
      if (s.turns > 1) Turn(sums, s.turns);
      const float* weights = s.weights + turn * s.turn_step + channel;
      for (const Strip::Line& line : s.lines)
        AddAnyLine(s, line, weights + line.weights, channel, sums);
    }
    Finish(s, sums, channel, s.channels - channel);
  }
}

// Loads each pixel once for all the windows that hold it. Bit j of `present` is set if pixel j is
// no padding; it lies at pixels[offset + j * step].
template <int kTaps, int kStride>
HWY_INLINE void AddLine(const Strip& s, const float* pixels, int64_t offset, int64_t step,
                        uint32_t present, const float* weights, Floats (&sums)[kStrip]) {
  Floats taps[kTaps];
  ONNXLIGHT_UNROLLED
  for (int tap = 0; tap < kTaps; ++tap) taps[tap] = Load(weights + tap * s.tap_step);
  ONNX_LIGHT_UNROLL(32)
  for (int j = 0; j < (kStrip - 1) * kStride + kTaps; ++j, offset += step) {
    const Floats x = HWY_LIKELY((present >> j & 1) != 0) ? Load(pixels + offset) : Zeros();
    ONNXLIGHT_UNROLLED
    for (int k = 0; k < kStrip; ++k) {
      const int tap = j - k * kStride;
      if (tap >= 0 && tap < kTaps) sums[k] = hn::MulAdd(x, taps[tap], sums[k]);
    }
  }
}

// The stride counts steps of the dilation.
template <int kTaps, int kStride>
void FilterStrip(const Strip& strip) {
  constexpr int kSpan = (kStrip - 1) * kStride + kTaps;
  const Strip s = strip;
  uint32_t inside = 0;
  for (int j = 0; j < kSpan; ++j)
    inside |= (IsBelow(s.left + j * s.dilation, s.width) ? 1U : 0U) << j;
  const int64_t first = inside != 0 ? s.left * s.channels : 0;
  const int64_t step = s.dilation * s.channels;
  for (int64_t next = 0; next < s.channels; next += kLanes) {
    // The last vector may overlap the one before.
    const int64_t channel = std::min(next, s.channels - kLanes);
    Floats sums[kStrip];
    ONNXLIGHT_UNROLLED
    for (Floats& sum : sums) sum = Load(s.bias + channel);
    for (int64_t turn = 0; turn < s.turns; ++turn) {
      if (s.turns > 1) Turn(sums, s.turns);
      const float* weights = s.weights + turn * s.turn_step + channel;
      for (const Strip::Line& line : s.lines) {
        const float* const pixels = line.pixels;
        if (line.is_new && turn == 0) {
          uintptr_t ahead = reinterpret_cast<uintptr_t>(pixels) +
                            (first + channel + kSpan * step) * sizeof(float);
          ONNXLIGHT_UNROLLED
          for (int j = 0; j < kStrip * kStride; ++j, ahead += step * sizeof(float)) Prefetch(ahead);
        }
        AddLine<kTaps, kStride>(s, pixels, first + channel, step, pixels != nullptr ? inside : 0,
                                weights + line.weights, sums);
      }
    }
    Finish(s, sums, channel, kLanes);
  }
}

StripFilter FilterOf(const Strip& s) {
  const auto is = [&](int taps, int stride) {
    return s.channels >= kLanes && s.taps == taps && s.stride == stride * s.dilation;
  };
  if (is(3, 1)) return FilterStrip<3, 1>;
  if (is(3, 2)) return FilterStrip<3, 2>;
  if (is(5, 1)) return FilterStrip<5, 1>;
  if (is(5, 2)) return FilterStrip<5, 2>;
  if (is(7, 2)) return FilterStrip<7, 2>;
  if (is(9, 1)) return FilterStrip<9, 1>;
  if (is(2, 1)) return FilterStrip<2, 1>;
  return is(7, 1) ? FilterStrip<7, 1> : FilterAnyStrip;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

StripFilter FilterFor(const Strip& strip) {
  // Channels that do not fill a vector of AVX-512 may fill one of half the width.
  if (strip.channels < 16) {
    return ChooseFunction<decltype(&FilterFor)>(nullptr, HWY_CHOOSE_AVX2(FilterOf),
                                                &HWY_STATIC_DISPATCH(FilterOf))(strip);
  }
  return ONNXLIGHT_DISPATCH(FilterOf)(strip);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
