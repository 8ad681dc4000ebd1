// The inner loop of float products and convolutions: a tile of sums that stays in registers.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_TILE_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_TILE_H_
#undef ONNXLIGHT_CPU_TILE_H_
#else
#define ONNXLIGHT_CPU_TILE_H_
#endif

#include "onnxlight/cpu/support/dot-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::float_tile {

// NEON multiplies by a lane of a register, so it keeps four steps of each row in one, and has room
// for a row less.
inline constexpr bool kMultipliesByLane = (HWY_TARGET & ONNXLIGHT_NEON_TARGETS) != 0;
inline constexpr int kMostRows = kMultipliesByLane ? 5 : 6;
inline constexpr int kMostVectors = kRegisters / 8;
// Whether factors may be pairs of bfloat16, each in the place of one float.
inline constexpr bool kHasPairs = HWY_TARGET == HWY_AVX3 || ONNXLIGHT_ARM_DOT_PRODUCTS != 0;

// The rows of the right factor. A row of more than kMostVectors goes on in the next panel.
struct RightRows {
  const float* next;
  int64_t stride;
  int64_t next_panel;
};

// The tiles of one panel fetch later weights from memory between them, this many bytes a step.
struct Ahead {
  uintptr_t address;
  uintptr_t step;
};

template <bool kPairs>
HWY_INLINE void AddProduct(Floats a, Floats b, Floats& sum) {
#if HWY_TARGET == HWY_AVX3
  if constexpr (kPairs) {
    auto raw = sum.raw;
    asm("vdpbf16ps %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
    sum.raw = raw;
    return;
  }
#elif ONNXLIGHT_ARM_DOT_PRODUCTS
  if constexpr (kPairs) return AddPairDotsByLane<0>(b, a, sum);
#endif
#if HWY_TARGET == HWY_AVX2 && ONNX_LIGHT_GNU
  // Left to itself, g++ mixes the unrolled steps, and spills sums.
  auto raw = sum.raw;
  asm volatile("vfmadd231ps %2, %1, %0" : "+x"(raw) : "x"(a.raw), "x"(b.raw));
  sum.raw = raw;
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// With lane kLane of `a` in the place of each of its lanes.
template <bool kPairs, int kLane>
HWY_INLINE void AddProductByLane(Floats a, Floats b, Floats& sum) {
#if ONNXLIGHT_ARM_DOT_PRODUCTS
  if constexpr (kPairs) return AddPairDotsByLane<kLane>(b, a, sum);
  // Left to itself, g++ moves sums from register to register.
  auto raw = sum.raw;
  asm("fmla %0.4s, %1.4s, %2.s[%c3]" : "+w"(raw) : "w"(b.raw), "w"(a.raw), "i"(kLane));
  sum.raw = raw;
#else
  sum = hn::MulAdd(hn::Broadcast<kLane>(a), b, sum);
#endif
}

template <int kVectors>
HWY_INLINE void LoadNextRow(RightRows& b, Floats (&row)[kVectors]) {
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    row[j] = Load(b.next + j / kMostVectors * b.next_panel + j % kMostVectors * kLanes);
  }
  b.next += b.stride;
}

template <bool kPairs, int kRows, int kVectors>
HWY_INLINE void AddStep(const float* const (&a)[kRows], int64_t k, RightRows& b,
                        Floats (&sums)[kRows][kVectors]) {
  Floats row[kVectors];
  LoadNextRow(b, row);
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    const Floats factor = Splat(a[i][k]);
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) AddProduct<kPairs>(factor, row[j], sums[i][j]);
  }
}

// The steps from kLane on.
template <bool kPairs, int kLane, int kRows, int kVectors>
HWY_INLINE void AddStepsByLane(const Floats (&a)[kRows], RightRows& b,
                               Floats (&sums)[kRows][kVectors]) {
  Floats row[kVectors];
  LoadNextRow(b, row);
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      AddProductByLane<kPairs, kLane>(a[i], row[j], sums[i][j]);
    }
  }
  if constexpr (kLane + 1 < kLanes) AddStepsByLane<kPairs, kLane + 1>(a, b, sums);
}

// One line for each two that so many steps read: a panel has at least two tiles, or else the
// processor's own prefetching serves.
template <int kSteps, int kRows, int kVectors>
HWY_INLINE void FetchAhead(Ahead& ahead) {
  constexpr int kLines = kRows > 2 ? kSteps * kVectors * kLanes / 32 : 0;
  if constexpr (kLines >= 1) Prefetch(ahead.address);
  if constexpr (kLines >= 2) Prefetch(ahead.address + 64);
  if constexpr (kLines >= 1) ahead.address += kSteps * ahead.step;
}

// Adds a[i][k] times the next row of b to the sums of row i, for each k up to `end`.
template <bool kPairs, int kRows, int kVectors>
HWY_INLINE void AddProducts(const float* const (&a)[kRows], int64_t k, int64_t end, RightRows& b,
                            Ahead& ahead, Floats (&sums)[kRows][kVectors]) {
  // With narrow vectors the loop's own instructions would take the place of multiplications.
  constexpr int kSteps = 4;
  constexpr bool kUnrolls = kMultipliesByLane || (HWY_TARGET == HWY_AVX2 && kRows * kVectors >= 10);
  if constexpr (kUnrolls) {
    for (; k + kSteps <= end; k += kSteps) {
      FetchAhead<kSteps, kRows, kVectors>(ahead);
      if constexpr (kMultipliesByLane) {
        Floats factors[kRows];
        ONNXLIGHT_UNROLLED
        for (int i = 0; i < kRows; ++i) factors[i] = Load(a[i] + k);
        AddStepsByLane<kPairs, 0>(factors, b, sums);
      } else {
        ONNXLIGHT_UNROLLED
        for (int step = 0; step < kSteps; ++step) AddStep<kPairs>(a, k + step, b, sums);
      }
    }
  }
  for (; k != end; ++k) {
    FetchAhead<1, kRows, kVectors>(ahead);
    AddStep<kPairs>(a, k, b, sums);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE::float_tile
HWY_AFTER_NAMESPACE();

#endif
