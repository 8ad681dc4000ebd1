#include "onnxlight/cpu/support/transpose.h"

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/support/transpose.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr int kBlock = 8;

void TransposeByElement(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                        int64_t rows, int64_t columns) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t j = 0; j < columns; ++j) {
      std::memcpy(to + j * to_stride + i, from + i * from_stride + j, sizeof(float));
    }
  }
}

HWY_INLINE void TransposeBlock(const float* from, int64_t from_stride, float* to,
                               int64_t to_stride) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  const hn::FixedTag<float, 8> whole;
  const hn::FixedTag<float, 4> half;
  const hn::FixedTag<double, 4> pairs;
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kBlock; j += 4) {
    // The loads put rows i and i + 4 side by side, so no shuffle crosses the middle.
    hn::Vec<decltype(whole)> v[4];
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < 4; ++i) {
      v[i] = hn::Combine(whole, hn::LoadU(half, from + (i + 4) * from_stride + j),
                         hn::LoadU(half, from + i * from_stride + j));
    }
    const auto low01 = hn::BitCast(pairs, hn::InterleaveLower(whole, v[0], v[1]));
    const auto low23 = hn::BitCast(pairs, hn::InterleaveLower(whole, v[2], v[3]));
    const auto high01 = hn::BitCast(pairs, hn::InterleaveUpper(whole, v[0], v[1]));
    const auto high23 = hn::BitCast(pairs, hn::InterleaveUpper(whole, v[2], v[3]));
    v[0] = hn::BitCast(whole, hn::InterleaveLower(pairs, low01, low23));
    v[1] = hn::BitCast(whole, hn::InterleaveUpper(pairs, low01, low23));
    v[2] = hn::BitCast(whole, hn::InterleaveLower(pairs, high01, high23));
    v[3] = hn::BitCast(whole, hn::InterleaveUpper(pairs, high01, high23));
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < 4; ++i) hn::StoreU(v[i], whole, to + (j + i) * to_stride);
  }
#else
  TransposeByElement(from, from_stride, to, to_stride, kBlock, kBlock);
#endif
}

void TransposeInBlocks(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                       int64_t rows, int64_t columns) {
  if (rows < kBlock || columns < kBlock) {
    return TransposeByElement(from, from_stride, to, to_stride, rows, columns);
  }
  // A band of rows fills whole cache lines of the result. The last blocks overlap those before.
  constexpr int64_t kBand = 4 * kBlock;
  for (int64_t band = 0; band < rows; band += kBand) {
    for (int64_t column = 0; column < columns; column += kBlock) {
      const int64_t j = std::min(column, columns - kBlock);
      for (int64_t row = band; row < std::min(rows, band + kBand); row += kBlock) {
        const int64_t i = std::min(row, rows - kBlock);
        TransposeBlock(from + i * from_stride + j, from_stride, to + j * to_stride + i, to_stride);
      }
    }
  }
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void TransposeMatrix(const float* from, int64_t from_stride, float* to, int64_t to_stride,
                     int64_t rows, int64_t columns) {
  ONNXLIGHT_DISPATCH(TransposeInBlocks)(from, from_stride, to, to_stride, rows, columns);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
