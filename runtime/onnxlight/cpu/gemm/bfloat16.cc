#include "onnxlight/cpu/gemm/bfloat16.h"

#include <bit>
#include <cmath>

#include "onnxlight/core/report.h"
#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/options.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/bfloat16.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// To the nearest, and ties to even. The result is the upper half of the bits.
HWY_INLINE uint32_t RoundedToBfloat16(float value) {
  constexpr uint32_t kQuietNan = 0x7fc00000;
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? kQuietNan : (bits + 0x7fff + (bits >> 16 & 1)) & 0xffff0000;
}

HWY_INLINE void StorePair(float first, float second, float* to) {
  const uint32_t bits = RoundedToBfloat16(first) >> 16 | RoundedToBfloat16(second);
  std::memcpy(to, &bits, sizeof(bits));
}

#if HWY_TARGET == HWY_AVX3
HWY_INLINE Floats PairsOf(Floats low, Floats high) {
  auto raw = low.raw;
  asm("vcvtne2ps2bf16 %1, %2, %0" : "=v"(raw) : "v"(low.raw), "v"(high.raw));
  return Floats{raw};
}

HWY_INLINE void PairRun(const float* from, int64_t length, float* to) {
  for (; length >= 2 * kLanes; length -= 2 * kLanes, from += 2 * kLanes, to += kLanes) {
    Store(PairsOf(Load(from), Load(from + kLanes)), to);
  }
  if (length == 0) return;
  const Floats high = length > kLanes ? LoadFirst(from + kLanes, length - kLanes) : Zeros();
  StoreFirst(PairsOf(LoadUpTo(from, length), high), to, PairCount(length));
}

// Eight pixels of three colours at a time. Returns how many it has done.
int64_t PairColours(const float* from, int64_t pixels, float* to) {
  constexpr hn::RebindToSigned<FloatTag> kIndices;
  const auto lanes = hn::Iota(kIndices, 0);
  const auto spread = hn::IndicesFromVec(kFloats, lanes - hn::ShiftRight<2>(lanes));
  const auto three = hn::Set(kIndices, 3);
  const auto is_gap = hn::RebindMask(kFloats, hn::Eq(hn::And(lanes, three), three));
  int64_t i = 0;
  // The second load reaches into the tenth pixel.
  for (; i + 10 <= pixels; i += 8) {
    const Floats low = hn::TableLookupLanes(Load(from + 3 * i), spread);
    const Floats high = hn::TableLookupLanes(Load(from + 3 * i + 12), spread);
    Store(PairsOf(hn::IfThenZeroElse(is_gap, low), hn::IfThenZeroElse(is_gap, high)), to + 2 * i);
  }
  return i;
}
#else
int64_t PairColours(const float* /*from*/, int64_t /*pixels*/, float* /*to*/) { return 0; }

HWY_INLINE void PairRun(const float* __restrict from, int64_t length, float* __restrict to) {
  for (int64_t i = 0; i < length / 2; ++i) StorePair(from[2 * i], from[2 * i + 1], to + i);
  if (length % 2 != 0) StorePair(from[length - 1], 0, to + length / 2);
}
#endif

void PairRuns(const float* from, int64_t stride, int64_t length, int64_t runs, float* pairs) {
  if (length == stride && length % 2 == 0) return PairRun(from, length * runs, pairs);
  const int64_t done = length == 3 && stride == 3 ? PairColours(from, runs, pairs) : 0;
  for (int64_t i = done; i < runs; ++i) {
    PairRun(from + i * stride, length, pairs + i * PairCount(length));
  }
}

void PairRowsOf(const float* __restrict from, int64_t rows, int64_t width,
                float* __restrict pairs) {
  for (; rows >= 2; rows -= 2, from += 2 * width, pairs += width) {
    for (int64_t j = 0; j < width; ++j) StorePair(from[j], from[width + j], pairs + j);
  }
  for (int64_t j = 0; j < rows * width; ++j) StorePair(from[j], 0, pairs + j);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

bool MultipliesPairs(core::runtime::RuntimeContext& rt) {
  if (OptionsOf(rt).precision != Precision::kBfloat16) return false;
  if (HasBfloat16Products()) {
    AddNote(rt, "products and convolutions round their factors to bfloat16");
  } else {
    AddWarning(rt,
               "the instruction set has no products of bfloat16, so the session stays in float");
  }
  return HasBfloat16Products();
}

void PairNeighbours(const float* from, int64_t stride, int64_t length, int64_t runs, float* pairs) {
  ONNXLIGHT_DISPATCH(PairRuns)(from, stride, length, runs, pairs);
}

void PairRows(const float* from, int64_t rows, int64_t width, float* pairs) {
  ONNXLIGHT_DISPATCH(PairRowsOf)(from, rows, width, pairs);
}

float ValueOfPair(const float* pair, int64_t index) {
  uint32_t bits = 0;
  std::memcpy(&bits, pair, sizeof(bits));
  return std::bit_cast<float>(index == 0 ? bits << 16 : bits & 0xffff0000);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
