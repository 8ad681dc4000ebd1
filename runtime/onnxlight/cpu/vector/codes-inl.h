// Bytes to and from the 32-bit lanes of a vector.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_CODES_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_CODES_H_
#undef ONNXLIGHT_CPU_CODES_H_
#else
#define ONNXLIGHT_CPU_CODES_H_
#endif

#include "onnxlight/cpu/support/dot-inl.h"
#include "onnxlight/cpu/vector/quantization.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

// A byte for each lane of Ints.
inline constexpr hn::Rebind<uint8_t, FloatTag> kCodes;
// A whole vector of them.
inline constexpr hn::ScalableTag<uint8_t> kManyCodes;
inline constexpr int kCodeLanes = static_cast<int>(hn::MaxLanes(kManyCodes));

HWY_INLINE Ints SplatInt(int32_t value) { return hn::Set(kInts, value); }

// These two take any positive `count`, and touch at most kLanes of it. Bytes are unsigned.
HWY_INLINE Ints LoadCodes(const uint8_t* from, int64_t count) {
  if (HWY_LIKELY(count >= kLanes)) return hn::PromoteTo(kInts, hn::LoadU(kCodes, from));
#if HWY_TARGET == HWY_AVX3
  return Ints{_mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(FirstLanes(count).raw, from))};
#else
  uint8_t rest[kLanes] = {};
  std::copy_n(from, count, rest);
  return hn::PromoteTo(kInts, hn::LoadU(kCodes, rest));
#endif
}

// Stores the lowest byte of each lane.
HWY_INLINE void StoreCodes(Ints v, uint8_t* to, int64_t count) {
#if HWY_TARGET == HWY_AVX3
  const auto codes = _mm512_maskz_cvtepi32_epi8(0xffff, v.raw);
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU({codes}, kCodes, to);
  _mm_mask_storeu_epi8(to, FirstLanes(count).raw, codes);
#else
  const auto codes = hn::TruncateTo(kCodes, hn::BitCast(hn::RebindToUnsigned<IntTag>(), v));
  if (HWY_LIKELY(count >= kLanes)) return hn::StoreU(codes, kCodes, to);
  uint8_t rest[kLanes];
  hn::StoreU(codes, kCodes, rest);
  std::copy_n(rest, count, to);
#endif
}

// Makes codes for StoreCodes of numbers that are in steps of their scale, and not NaN.
class Rounder {
 public:
  HWY_INLINE explicit Rounder(const CodeRange& range)
      : low_(Splat(range.low)), high_(Splat(range.high)), zero_(SplatInt(range.zero)) {}

  HWY_INLINE Ints operator()(Floats v) const {
    // A sum this large has no fraction, so its low bits are the nearest integer, ties to even.
    constexpr float kWhole = 0x1.8p23F;
    return hn::BitCast(kInts, hn::Min(hn::Max(v, low_), high_) + Splat(kWhole)) + zero_;
  }

 private:
  Floats low_;
  Floats high_;
  Ints zero_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
