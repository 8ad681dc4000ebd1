// Vectors of floats.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_SIMD_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_SIMD_H_
#undef ONNXLIGHT_CPU_SIMD_H_
#else
#define ONNXLIGHT_CPU_SIMD_H_
#endif

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "hwy/highway.h"

// For a loop over a tile, whose values must stay in registers.
#define ONNXLIGHT_UNROLLED ONNX_LIGHT_UNROLL(16)

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::ScalableTag<float>;
using Floats = hn::Vec<FloatTag>;
inline constexpr FloatTag kFloats;
// 16 for AVX-512, 8 for AVX2, 4 for NEON and WebAssembly, and 4 or 1 for the portable form.
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(kFloats));
inline constexpr int kRegisters = (HWY_TARGET & (HWY_AVX3 | ONNXLIGHT_NEON_TARGETS)) != 0 ? 32 : 16;

HWY_INLINE Floats Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Floats Zeros() { return hn::Zero(kFloats); }
HWY_INLINE Floats Load(const float* from) { return hn::LoadU(kFloats, from); }
HWY_INLINE void Store(Floats v, float* to) { hn::StoreU(v, kFloats, to); }
HWY_INLINE float Sum(Floats v) { return hn::GetLane(hn::SumOfLanes(kFloats, v)); }
HWY_INLINE auto FirstLanes(int64_t count) {
  return hn::FirstN(kFloats, static_cast<size_t>(count));
}

// These two touch only the first `count` floats, from 0 to kLanes. The other lanes load as 0.
HWY_INLINE Floats LoadFirst(const float* from, int64_t count) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::MaskedLoad(FirstLanes(count), kFloats, from);
#else
  float lanes[kLanes] = {};
  std::copy_n(from, count, lanes);
  return Load(lanes);
#endif
}

HWY_INLINE void StoreFirst(Floats v, float* to, int64_t count) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  hn::BlendedStore(v, FirstLanes(count), kFloats, to);
#else
  float lanes[kLanes];
  Store(v, lanes);
  std::copy_n(lanes, count, to);
#endif
}

// These two take any positive `count`, and use at most kLanes of it.
HWY_INLINE Floats LoadUpTo(const float* from, int64_t count) {
  return HWY_LIKELY(count >= kLanes) ? Load(from) : LoadFirst(from, count);
}

HWY_INLINE void StoreUpTo(Floats v, float* to, int64_t count) {
  if (HWY_LIKELY(count >= kLanes)) return Store(v, to);
  StoreFirst(v, to, count);
}

// Into the second-level cache.
HWY_INLINE void Prefetch(uintptr_t address) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the data, as no pointer may.
  wire::PrefetchFar(reinterpret_cast<const void*>(address));
}

// The sum of term(v) over the vectors of a run. Sums of sums keep the error small in a long one.
template <class Term>
HWY_INLINE float SumOver(const float* x, int64_t length, const Term& term) {
  Floats total = Zeros();
  int64_t i = 0;
  while (i + 2 * kLanes <= length) {
    Floats even = Zeros();
    Floats odd = Zeros();
    for (const int64_t end = std::min(length, i + 4096); i + 2 * kLanes <= end; i += 2 * kLanes) {
      even = even + term(Load(x + i));
      odd = odd + term(Load(x + i + kLanes));
    }
    total = total + (even + odd);
  }
  for (; i < length; i += kLanes) {
    const int64_t count = std::min<int64_t>(kLanes, length - i);
    total = total + hn::IfThenElseZero(FirstLanes(count), term(LoadUpTo(x + i, count)));
  }
  return Sum(total);
}

// These three keep a NaN in `v`, as x86's minimum and maximum do for their second operand.
HWY_INLINE Floats AtLeast(Floats v, Floats low) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::Max(low, v);
#else
  return hn::IfThenElse(hn::Lt(v, low), low, v);
#endif
}

HWY_INLINE Floats AtMost(Floats v, Floats high) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  return hn::Min(high, v);
#else
  return hn::IfThenElse(hn::Gt(v, high), high, v);
#endif
}

HWY_INLINE Floats Clamped(Floats v, Floats low, Floats high) {
  return AtMost(AtLeast(v, low), high);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
