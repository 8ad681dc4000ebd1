#include "onnxlight/cpu/convolution/integer_strips.h"

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/convolution/integer_strips.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/integer_sums-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr bool kHasQuads = HWY_TARGET == HWY_AVX3 || ONNXLIGHT_ARM_DOT_PRODUCTS != 0;

template <int kGroup>
void InterleaveRuns(const uint8_t* const* runs, int64_t count, int32_t* words) {
  const uint8_t* from[kGroup];
  std::copy_n(runs, kGroup, from);
  auto* to = reinterpret_cast<uint8_t*>(words);
  for (int64_t i = 0; i < count; i += kCodeLanes) {
    const auto first = hn::LoadU(kManyCodes, from[0] + i);
    const auto second = hn::LoadU(kManyCodes, from[1] + i);
    if constexpr (kGroup == 2) {
      const auto zero = hn::Zero(kManyCodes);
      hn::StoreInterleaved4(first, zero, second, zero, kManyCodes, to + 4 * i);
    } else {
      hn::StoreInterleaved4(first, second, hn::LoadU(kManyCodes, from[2] + i),
                            hn::LoadU(kManyCodes, from[3] + i), kManyCodes, to + 4 * i);
    }
  }
}

auto* InterleavingFunction([[maybe_unused]] int group) {
  if constexpr (kHasQuads) {
    if (group == 4) return &InterleaveRuns<4>;
  }
  return &InterleaveRuns<2>;
}

void SetTerms(const IntegerResult& result, const int32_t* sums, int32_t zero, void* room) {
  auto* terms = static_cast<ColumnTerms*>(room);
  for (int64_t j = 0; j < result.columns; j += kLanes) {
    terms[j / kLanes].Set(result, j, result.columns - j, sums + j, zero);
  }
}

template <int kGroup>
HWY_INLINE void AddTaps(Ints pixels, Ints weights, Ints& sum) {
  if constexpr (kGroup == 2) {
    AddPairProducts(pixels, weights, sum);
  } else {
#if HWY_TARGET == HWY_AVX3
    AddUnsignedDots(pixels, weights, sum);
#elif ONNXLIGHT_ARM_DOT_PRODUCTS
    AddSignedDots(pixels, weights, sum);
#endif
  }
}

// Writes the codes of `count` windows, or else the sums of all of the strip.
template <int kGroup>
HWY_INLINE void FilterStripOfCodes(const WindowRow& row, const int32_t* first, int64_t count,
                                   int64_t channels, const Rounder& round, uint8_t* codes) {
  const int32_t* weights = row.weights;
  const auto* terms = static_cast<const ColumnTerms*>(row.channel_terms);
  for (int64_t channel = 0; channel < channels; channel += kLanes, ++terms) {
    Ints sums[kStripWindows];
    ONNXLIGHT_UNROLLED
    for (Ints& sum : sums) sum = terms->Start();
    int64_t term = 0;
    do {
      const Ints taps = hn::LoadU(kInts, weights);
      const int32_t* pixels = first + channel + row.offsets[term];
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kStripWindows; ++i) {
        AddTaps<kGroup>(hn::LoadU(kInts, pixels + i * row.step), taps, sums[i]);
      }
      weights += kLanes;
    } while (++term != row.terms);
    ONNXLIGHT_UNROLLED
    for (Ints& sum : sums) Settle(sum);
    if (row.sums != nullptr) {
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kStripWindows; ++i) {
        hn::StoreU(sums[i], kInts, row.sums + i * row.sum_stride + channel);
      }
      continue;
    }
    const Floats scale = Load(terms->scale);
    const Floats bias = Load(terms->bias);
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kStripWindows; ++i) {
      if (i == count) break;
      const Ints rounded = round(hn::MulAdd(hn::ConvertTo(kFloats, sums[i]), scale, bias));
      StoreCodes(rounded, codes + i * channels + channel, channels - channel);
    }
  }
}

template <int kGroup>
void FilterStripsOfCodes(const WindowRow& given, const IntegerResult& result) {
  const WindowRow row = given;  // A copy, which no store of a byte can be taken to change.
  const int64_t channels = result.columns;
  const int64_t count = std::min<int64_t>(kStripWindows, row.count);
  const bool rounds = result.scheme && row.sums == nullptr;
  const Rounder round(rounds ? result.scheme->Range(result.activation) : CodeRange());
  for (int64_t next = 0; next < row.count; next += kStripWindows) {
    // The last strip may overlap the one before.
    const int64_t column = std::min(next, row.count - count);
    const int64_t position = row.position + column;
    FilterStripOfCodes<kGroup>(row, row.pixels + column * row.step, count, channels, round,
                               static_cast<uint8_t*>(result.y) + position * channels);
    if (row.sums == nullptr) continue;
    const auto* terms = static_cast<const ColumnTerms*>(row.channel_terms);
    StoreSums(result, {row.sums, row.sum_stride, terms, position, count, 0, channels});
  }
}

auto* FilteringFunction([[maybe_unused]] int group) {
  if constexpr (kHasQuads) {
    if (group == 4) return &FilterStripsOfCodes<4>;
  }
  return &FilterStripsOfCodes<2>;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

using namespace core::runtime;

void InterleaveTaps(int group, const uint8_t* const* runs, int64_t count, int32_t* words) {
  ONNXLIGHT_DISPATCH(InterleavingFunction)(group)(runs, count, words);
}

Tensor TermsOfChannels(RuntimeContext& rt, const IntegerResult& result, const Tensor& sums,
                       int32_t zero) {
  constexpr int64_t kWordsOfTerms = 3;
  static_assert(sizeof(HWY_NAMESPACE::ColumnTerms) == kWordsOfTerms * HWY_NAMESPACE::kLanes * 4);
  Tensor terms = rt.Allocate(kInt32, {sums.size(), kWordsOfTerms});
  ONNXLIGHT_DISPATCH(SetTerms)(result, sums.Data<int32_t>(), zero, terms.mutable_bytes());
  return terms;
}

void FilterRow(int group, const WindowRow& row, const IntegerResult& result) {
  ONNXLIGHT_DISPATCH(FilteringFunction)(group)(row, result);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
