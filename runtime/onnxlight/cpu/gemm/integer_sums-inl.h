// The steps that integer products and depthwise filters share, from products to an IntegerResult.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_INTEGER_SUMS_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_INTEGER_SUMS_H_
#undef ONNXLIGHT_CPU_INTEGER_SUMS_H_
#else
#define ONNXLIGHT_CPU_INTEGER_SUMS_H_
#endif

#include "onnxlight/cpu/gemm/integer_result.h"
#include "onnxlight/cpu/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

// Each lane of `sum` gains the products of its two int16.
HWY_INLINE void AddPairProducts(Ints a, Ints b, Ints& sum) {
#if (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2) && ONNX_LIGHT_GNU
  // In assembly, since g++ would copy and spill the sums.
  auto raw = sum.raw;
  decltype(raw) pairs;
  asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
      : "+v"(raw), "=&v"(pairs)
      : "v"(a.raw), "v"(b.raw));
  sum.raw = raw;
#elif HWY_TARGET == HWY_AVX2
  sum = sum + Ints{_mm256_madd_epi16(a.raw, b.raw)};
#elif HWY_TARGET & ONNXLIGHT_NEON_TARGETS
  const int16x8_t u = vreinterpretq_s16_s32(a.raw);
  const int16x8_t v = vreinterpretq_s16_s32(b.raw);
  sum = sum + Ints(vpaddq_s32(vmull_s16(vget_low_s16(u), vget_low_s16(v)), vmull_high_s16(u, v)));
#elif HWY_TARGET == HWY_WASM
  sum = sum + Ints{wasm_i32x4_dot_i16x8(a.raw, b.raw)};
#else
  const auto low = [](Ints v) HWY_ATTR { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  sum = sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
#endif
}

// For sums that leave a loop. g++ would else keep a second copy of each within it, in the type in
// which it is next used, and run out of registers.
HWY_INLINE void Settle([[maybe_unused]] Ints& sum) {
#if (HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2) && ONNX_LIGHT_GNU
  auto raw = sum.raw;
  asm volatile("" : "+v"(raw));
  sum.raw = raw;
#endif
}

// Wraps, which the portable form of a signed product does not.
HWY_INLINE Ints Times(Ints a, uint32_t b) {
  const hn::RebindToUnsigned<IntTag> words;
  return hn::BitCast(kInts, hn::BitCast(words, a) * hn::Set(words, b));
}

// What one vector of columns needs, with no partial loads.
struct ColumnTerms {
  // For the `count` columns from `column` on. `sums` has a whole vector: those of their weights.
  HWY_INLINE void Set(const IntegerResult& result, int64_t column, int64_t count,
                      const int32_t* sums, int32_t left_zero) {
    hn::StoreU(Times(hn::LoadU(kInts, sums), static_cast<uint32_t>(-left_zero)), kInts, start);
    if (result.scales == nullptr) return;
    Floats factor = LoadUpTo(result.scales + column, count);
    Floats term = result.bias != nullptr ? LoadUpTo(result.bias + column, count) : Zeros();
    if (result.scheme && result.is_requantized()) {
      factor = factor / Splat(result.scheme->scale);
      term = term / Splat(result.scheme->scale);
    }
    Store(factor, scale);
    Store(term, bias);
  }

  HWY_INLINE Ints Start() const { return hn::LoadU(kInts, start); }

  int32_t start[kLanes];  // Sums that begin so come out without the left factor's zero point.
  float scale[kLanes];    // These two are in steps of a requantized result's scale.
  float bias[kLanes];
};

// Sums in memory, and the part of the result that they are for.
struct SumBlock {
  int32_t* sums;  // They are overwritten.
  int64_t stride;
  const ColumnTerms* terms;
  int64_t row;
  int64_t rows;
  int64_t column;
  int64_t count;
};

// For any kind of result, but leaves out its table.
HWY_NOINLINE inline void StoreSums(const IntegerResult& result, const SumBlock& block) {
  const SumBlock b = block;
  const int64_t n = result.columns;
  const int64_t first = b.row * n + b.column;
  if (result.scales == nullptr) {
    for (int64_t i = 0; i < b.rows; ++i) {
      std::copy_n(b.sums + i * b.stride, b.count, static_cast<int32_t*>(result.y) + first + i * n);
    }
    return;
  }
  float* floats =
      result.scheme ? reinterpret_cast<float*>(b.sums) : static_cast<float*>(result.y) + first;
  const int64_t stride = result.scheme ? b.stride : n;
  const int64_t addend_stride = result.addend_stride;
  const float* addend =
      result.addend != nullptr ? result.addend + b.row * addend_stride + b.column : nullptr;
  for (int64_t j = 0; j < b.count; j += kLanes) {
    const Floats scale = Load(b.terms[j / kLanes].scale);
    const Floats bias = Load(b.terms[j / kLanes].bias);
    for (int64_t i = 0; i < b.rows; ++i) {
      const Ints sum = hn::LoadU(kInts, b.sums + i * b.stride + j);
      Floats v = hn::MulAdd(hn::ConvertTo(kFloats, sum), scale, bias);
      if (addend != nullptr) v = v + LoadUpTo(addend + i * addend_stride + j, b.count - j);
      StoreUpTo(v, floats + i * stride + j, b.count - j);
    }
  }
  if (!result.is_requantized() && !result.activation.is_identity()) {
    Activate(result.activation, floats, floats, b.count, b.rows, stride);
  }
  if (!result.scheme) return;
  uint8_t* codes = static_cast<uint8_t*>(result.y) + first;
  if (!result.is_requantized()) {
    for (int64_t i = 0; i < b.rows; ++i) {
      result.scheme->Quantize(floats + i * stride, codes + i * n, b.count);
    }
    return;
  }
  const Rounder round(result.scheme->Range(result.activation));
  for (int64_t i = 0; i < b.rows; ++i) {
    for (int64_t j = 0; j < b.count; j += kLanes) {
      StoreCodes(round(Load(floats + i * stride + j)), codes + i * n + j, b.count - j);
    }
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
