// One turn of the inner loop of the integer product, for each IntegerForm.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_INTEGER_TILE_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_INTEGER_TILE_H_
#undef ONNXLIGHT_CPU_INTEGER_TILE_H_
#else
#define ONNXLIGHT_CPU_INTEGER_TILE_H_
#endif

#include "onnxlight/cpu/gemm/integer_packing.h"
#include "onnxlight/cpu/gemm/integer_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

// Each has Add(rows, offset, b, sums), which takes one step of each row, from `offset` on.
template <IntegerForm kForm>
struct IntegerStep;

HWY_INLINE Ints SplatWordAt(const uint8_t* from) {
  int32_t word;
  std::memcpy(&word, from, sizeof(word));
  return SplatInt(word);
}

#if HWY_TARGET != HWY_SCALAR
HWY_INLINE Ints LoadWeights(const int8_t* from) {
  return hn::BitCast(kInts, hn::LoadU(hn::Repartition<int8_t, IntTag>(), from));
}
#endif

template <>
struct IntegerStep<IntegerForm::kPairs> {
  static HWY_INLINE Ints LoadWidened(const int8_t* from) {
#if HWY_TARGET == HWY_SCALAR
    return SplatInt(from[1] * 0x10000 + static_cast<uint16_t>(from[0] + 0));
#else
    const hn::Repartition<int16_t, IntTag> shorts;
    const hn::Rebind<int8_t, decltype(shorts)> bytes;
    return hn::BitCast(kInts, hn::PromoteTo(shorts, hn::LoadU(bytes, from)));
#endif
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Add(const uint8_t* const (&rows)[kRows], intptr_t offset, const int8_t* b,
                             Ints (&sums)[kRows][kVectors]) {
    Ints weights[kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) weights[j] = LoadWidened(b + j * 2 * kLanes);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      const Ints pair = SplatWordAt(rows[i] + offset);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) AddPairProducts(pair, weights[j], sums[i][j]);
    }
  }
};

#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
// A step of four bytes. The forms differ only in AddQuads(a, b, sum).
template <class Form>
struct QuadStep {
  template <int kRows, int kVectors>
  static HWY_INLINE void Add(const uint8_t* const (&rows)[kRows], intptr_t offset, const int8_t* b,
                             Ints (&sums)[kRows][kVectors]) {
    Ints weights[kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) weights[j] = LoadWeights(b + j * kCodeLanes);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      const Ints quad = SplatWordAt(rows[i] + offset);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) Form::AddQuads(quad, weights[j], sums[i][j]);
    }
  }
};

template <>
struct IntegerStep<IntegerForm::kSmallQuads> : QuadStep<IntegerStep<IntegerForm::kSmallQuads>> {
  static HWY_INLINE void AddQuads(Ints a, Ints b, Ints& sum) {
#if ONNX_LIGHT_GNU
    // AVX2 has no register left for the ones.
    struct alignas(64) Ones {
      int64_t shorts[8];
    };
    constexpr int64_t kFour = 0x0001000100010001;
    static constexpr Ones kOnes{{ kFour, kFour, kFour, kFour, kFour, kFour, kFour, kFour }};
    auto raw = sum.raw;
    decltype(raw) pairs;
    asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
        : "+v"(raw), "=&v"(pairs)
        : "v"(a.raw), "v"(b.raw), "m"(kOnes));
    sum.raw = raw;
#else
    sum = sum + Ints{_mm256_madd_epi16(_mm256_maddubs_epi16(a.raw, b.raw), _mm256_set1_epi16(1))};
#endif
  }
};
#endif

#if HWY_TARGET == HWY_AVX3
template <>
struct IntegerStep<IntegerForm::kQuads> : QuadStep<IntegerStep<IntegerForm::kQuads>> {
  static HWY_INLINE void AddQuads(Ints a, Ints b, Ints& sum) { AddUnsignedDots(a, b, sum); }
};
#endif

#if HWY_TARGET & ONNXLIGHT_NEON_TARGETS
template <>
struct IntegerStep<IntegerForm::kNeonLanes> {
  template <int kLane, int kRows, int kVectors>
  static HWY_INLINE void AddLane(const int16x4_t (&left)[kRows], const int8_t* b,
                                 Ints (&sums)[kRows][kVectors]) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; j += 2) {
      const bool has_two = j + 1 < kVectors;
      const int8_t* from = b + (kLane * kVectors + j) * kLanes;
      const int16x8_t weights =
          vmovl_s8(has_two ? vld1_s8(from)
                           : vget_low_s8(vreinterpretq_s8_s32(
                                 SplatWordAt(reinterpret_cast<const uint8_t*>(from)).raw)));
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows; ++i) {
        Ints* sum = &sums[i][j];
        sum[0].raw = vmlal_lane_s16(sum[0].raw, vget_low_s16(weights), left[i], kLane);
        if (has_two) sum[1].raw = vmlal_high_lane_s16(sum[1].raw, weights, left[i], kLane);
      }
    }
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Add(const uint8_t* const (&rows)[kRows], intptr_t offset, const int8_t* b,
                             Ints (&sums)[kRows][kVectors]) {
    int16x4_t left[kRows];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) left[i] = vreinterpret_s16_u8(vld1_u8(rows[i] + offset));
    AddLane<0>(left, b, sums);
    AddLane<1>(left, b, sums);
    AddLane<2>(left, b, sums);
    AddLane<3>(left, b, sums);
  }
};
#endif

#if ONNXLIGHT_ARM_DOT_PRODUCTS
template <>
struct IntegerStep<IntegerForm::kNeonDots> {
  template <int kLane, int kRows, int kVectors>
  static HWY_INLINE void AddLane(const Ints (&left)[kRows], const int8_t* b,
                                 Ints (&sums)[kRows][kVectors]) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      const Ints weights = LoadWeights(b + (kLane * kVectors + j) * kCodeLanes);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows; ++i) AddSignedDotsByLane<kLane>(weights, left[i], sums[i][j]);
    }
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Add(const uint8_t* const (&rows)[kRows], intptr_t offset, const int8_t* b,
                             Ints (&sums)[kRows][kVectors]) {
    Ints left[kRows];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      left[i] = Ints(vreinterpretq_s32_u8(vcombine_u8(vld1_u8(rows[i] + offset), vdup_n_u8(0))));
    }
    AddLane<0>(left, b, sums);
    AddLane<1>(left, b, sums);
  }
};

// For an even number of rows. While it adds, the sums of a pair of rows are in two blocks of 2 by
// 2: that of the first two lanes, and that of the last two.
template <>
struct IntegerStep<IntegerForm::kNeonBlocks> {
  // From rows to blocks, and back.
  template <int kRows, int kVectors>
  static HWY_INLINE void Exchange(Ints (&sums)[kRows][kVectors]) {
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; i += 2) {
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) {
        const int64x2_t first = vreinterpretq_s64_s32(sums[i][j].raw);
        const int64x2_t second = vreinterpretq_s64_s32(sums[i + 1][j].raw);
        sums[i][j].raw = vreinterpretq_s32_s64(vzip1q_s64(first, second));
        sums[i + 1][j].raw = vreinterpretq_s32_s64(vzip2q_s64(first, second));
      }
    }
  }

  template <int kRows, int kVectors>
  static HWY_INLINE void Add(const uint8_t* const (&rows)[kRows], intptr_t offset, const int8_t* b,
                             Ints (&sums)[kRows][kVectors]) {
    Ints left[kRows / 2];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; i += 2) {
      const uint8x16_t two = vcombine_u8(vld1_u8(rows[i] + offset), vld1_u8(rows[i + 1] + offset));
      left[i / 2] = Ints(vreinterpretq_s32_u8(two));
    }
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < 2 * kVectors; ++j) {
      const Ints weights = LoadWeights(b + j * kCodeLanes);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kRows; i += 2) {
        AddUnsignedBlocks(left[i / 2], weights, sums[i + j % 2][j / 2]);
      }
    }
  }
};
#endif

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
