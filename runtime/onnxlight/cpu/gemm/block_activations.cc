#include "onnxlight/cpu/gemm/block_activations.h"

#include <bit>
#include <limits>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/block_activations.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

#if HWY_TARGET & (HWY_AVX3 | HWY_AVX2 | ONNXLIGHT_NEON_TARGETS)
// A piece is one such vector on x86, and two on Arm.
constexpr hn::CappedTag<float, ByteGroup::kPieceSize> kPart;
constexpr hn::RebindToSigned<decltype(kPart)> kPartInts;
constexpr hn::FixedTag<int8_t, ByteGroup::kPieceSize> kPiece;
constexpr int kPartSize = static_cast<int>(hn::MaxLanes(kPart));

HWY_INLINE auto Narrowed(const hn::Vec<decltype(kPartInts)>* parts) {
#if HWY_ARCH_X86
  return hn::DemoteTo(kPiece, parts[0]);
#else
  const hn::Rebind<int16_t, decltype(kPartInts)> half;
  const hn::Rebind<int16_t, decltype(kPiece)> whole;
  return hn::DemoteTo(
      kPiece, hn::Combine(whole, hn::DemoteTo(half, parts[1]), hn::DemoteTo(half, parts[0])));
#endif
}

template <int kSize>
bool QuantizeGroups(const Quantizing job, ByteGroup* group) {
  constexpr int kParts = kSize / kPartSize;
  constexpr float kLargestCode = 127;
  // Under it the scale of the last digit, times that of a weight, may be subnormal.
  constexpr float kLeastPeak = 1e-20F;
  constexpr int8_t kOrders[2][ByteGroup::kPieceSize] = {{0, 1, 2, 3, 4, 5, 6, 7},
                                                        {0, 2, 4, 6, 1, 3, 5, 7}};
  const auto order = hn::LoadU(kPiece, kOrders[job.splits_nibbles ? 1 : 0]);
  for (const float* x = job.values; x < job.values + job.length; x += kSize, ++group) {
    hn::Vec<decltype(kPart)> rest[kParts];
    auto peaks = hn::Zero(kPartInts);  // As integers, among which a NaN is the greatest.
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kParts; ++i) {
      rest[i] = hn::LoadU(kPart, x + i * kPartSize);
      peaks = hn::Max(peaks, hn::BitCast(kPartInts, hn::Abs(rest[i])));
    }
    const auto peak = std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(kPartInts, peaks)));
    const bool is_in_range = peak >= kLeastPeak && peak <= std::numeric_limits<float>::max();
    if (HWY_UNLIKELY(!is_in_range && peak != 0)) return false;
    float scale = peak / kLargestCode;
    float factor = kLargestCode / std::max(peak, kLeastPeak);
    for (int row = job.row; row < job.row + job.digits; ++row) {
      hn::Vec<decltype(kPartInts)> codes[kParts];
      auto sums = hn::Zero(kPartInts);
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kParts; ++i) {
        const auto scaled = rest[i] * hn::Set(kPart, factor);
        codes[i] = hn::NearestInt(scaled);
        rest[i] = scaled - hn::ConvertTo(kPart, codes[i]);
        sums = sums + codes[i];
      }
      ONNXLIGHT_UNROLLED
      for (int piece = 0; piece < kSize / ByteGroup::kPieceSize; ++piece) {
        const auto bytes = Narrowed(codes + piece * ByteGroup::kPieceSize / kPartSize);
        hn::StoreU(hn::TableLookupBytes(bytes, order), kPiece, group->codes[piece][row]);
      }
      const int32_t sum = hn::GetLane(hn::SumOfLanes(kPartInts, sums));
      group->scales[row] = scale;
      group->sums[row] = scale * static_cast<float>(sum);
      group->starts[row] = job.start_factor * sum;
      factor = 2 * kLargestCode;  // A rounding leaves at most a half.
      scale *= 1 / (2 * kLargestCode);
    }
  }
  return true;
}

bool QuantizeToGroups(const Quantizing& job, ByteGroup* groups) {
  constexpr int kMost = ByteGroup::kMostSize;
  if (job.group_size == kMost) return QuantizeGroups<kMost>(job, groups);
  return QuantizeGroups<kMost / 2>(job, groups);
}
#else
// The other targets multiply floats faster than bytes.
bool QuantizeToGroups(const Quantizing& /*job*/, ByteGroup* /*groups*/) { return false; }
#endif

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

bool QuantizeRow(const Quantizing& job, ByteGroup* groups) {
  return ONNXLIGHT_DISPATCH(QuantizeToGroups)(job, groups);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
