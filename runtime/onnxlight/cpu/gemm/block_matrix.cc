#include "onnxlight/cpu/gemm/block_matrix.h"

#include <cmath>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/block_matrix.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr hn::RebindToSigned<FloatTag> kInts;
constexpr int kVectors = kRegisters / 8;  // As for floats.
constexpr int64_t kPanel = kVectors * kLanes;

class Block {
 public:
  Block(const BlockMatrix& b, int64_t column, int64_t index)
      : b_(b),
        scales_(static_cast<const float*>(b.panels.get()) +
                (column * b.blocks() + index * kPanel) * b.block_rows()),
        words_(scales_ + (b.has_zeros ? 2 : 1) * kPanel) {}

  HWY_INLINE Floats Scale(int vector) const { return Load(scales_ + vector * kLanes); }
  HWY_INLINE Floats Zero(int vector) const {
    return b_.has_zeros ? Load(scales_ + kPanel + vector * kLanes) : Splat(b_.usual_zero());
  }

  // Calls visit(row, vector, codes) for all of them.
  template <int kBits, class Visit>
  HWY_INLINE void ForEachCode(const Visit& visit) const {
    constexpr int kCodes = 32 / kBits;
    const auto mask = hn::Set(kInts, (1 << kBits) - 1);
    const int64_t rows = b_.word_rows();
    for (int64_t row = 0; row < rows; ++row) {
      hn::Vec<decltype(kInts)> words[kVectors];
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) {
        const float* from = words_ + row * kPanel + j * kLanes;
        words[j] = hn::BitCast(kInts, Load(from));
        Prefetch(reinterpret_cast<uintptr_t>(from) + 2048);
      }
      ONNXLIGHT_UNROLLED
      for (int i = 0; i < kCodes; ++i) {
        ONNXLIGHT_UNROLLED
        for (int j = 0; j < kVectors; ++j) {
          visit(row * kCodes + i, j, hn::ConvertTo(kFloats, hn::And(words[j], mask)));
          words[j] = hn::ShiftRight<kBits>(words[j]);
        }
      }
    }
  }

 private:
  const BlockMatrix& b_;
  const float* scales_;
  const float* words_;
};

// The weights never become floats in memory.
template <int kBits>
void MultiplyRow(const BlockMatrix& b, const Product& p, int64_t row, int64_t column) {
  Floats totals[kVectors];
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) totals[j] = Zeros();
  for (int64_t index = 0; index < b.blocks(); ++index) {
    const Block block(b, column, index);
    const float* a = p.a + row * p.a_stride + index * b.block_size;
    Floats sums[kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) sums[j] = Zeros();
    block.ForEachCode<kBits>([&](int64_t i, int j, Floats codes)
                                 HWY_ATTR { sums[j] = hn::MulAdd(Splat(a[i]), codes, sums[j]); });
    const Floats sum_of_a = Splat(SumOver(a, b.block_size, [](Floats v) HWY_ATTR { return v; }));
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      totals[j] =
          hn::MulAdd(hn::NegMulAdd(sum_of_a, block.Zero(j), sums[j]), block.Scale(j), totals[j]);
    }
  }
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    const int64_t first = column + j * kLanes;
    if (first >= b.n) break;
    const Floats bias = p.bias != nullptr ? LoadUpTo(p.bias + first, b.n - first) : Zeros();
    StoreUpTo(totals[j] + bias, p.c + row * p.c_stride + first, b.n - first);
  }
}

// As a packed matrix of one panel.
template <int kBits>
void Dequantize(const BlockMatrix& b, int64_t column, int64_t first, int64_t end, float* to) {
  const int64_t vectors = std::min<int64_t>(kVectors, (b.n - column + kLanes - 1) / kLanes);
  for (int64_t index = first; index < end; ++index, to += b.block_size * vectors * kLanes) {
    const Block block(b, column, index);
    Floats scales[kVectors];
    Floats zeros[kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      scales[j] = block.Scale(j);
      zeros[j] = block.Zero(j);
    }
    block.ForEachCode<kBits>([&](int64_t i, int j, Floats codes) HWY_ATTR {
      if (j < vectors) Store((codes - zeros[j]) * scales[j], to + (i * vectors + j) * kLanes);
    });
  }
}

// The two sums of MultiplyRow cancel, and digits share a scale. Either would make noise of a huge
// value that meets a weight of 0. So a few values must come near the root mean square.
bool IsEvenRow(const float* x, int64_t count) {
  constexpr int kLeastReaching = 4;
  constexpr float kMostRatio = 1024;
  const float squares = SumOver(x, count, [](Floats v) HWY_ATTR { return v * v; });
  if (!std::isfinite(squares)) return false;
  const float least = squares / static_cast<float>(count) / (kMostRatio * kMostRatio);
  int reaching = 0;
  for (int64_t i = 0; i < count && reaching < kLeastReaching; ++i) {
    if (x[i] * x[i] >= least) ++reaching;
  }
  return reaching == kLeastReaching;
}

template <int kBits>
void MultiplyRegion(core::runtime::RuntimeContext& rt, const BlockMatrix& b, const Product& p,
                    const Region& region) {
  const int64_t rows = region.end_row - region.first_row;
  const float* a = p.a + region.first_row * p.a_stride;
  if (rows <= 2 && IsEvenRow(a, b.k) && (rows == 1 || IsEvenRow(a + p.a_stride, b.k))) {
    for (int64_t column = region.first_column; column < region.end_column; column += kPanel) {
      for (int64_t row = region.first_row; row < region.end_row; ++row) {
        MultiplyRow<kBits>(b, p, row, column);
      }
    }
    return;
  }
  const int64_t at_once = std::max<int64_t>(1, (rows < 32 ? 64 : 256) / b.block_size);
  auto scratch = rt.Allocate(core::runtime::kFloat, {at_once * b.block_size, kPanel});
  auto* weights = scratch.MutableData<float>();
  for (int64_t column = region.first_column; column < region.end_column; column += kPanel) {
    for (int64_t first = 0; first < b.blocks(); first += at_once) {
      const int64_t end = std::min(b.blocks(), first + at_once);
      Dequantize<kBits>(b, column, first, end, weights);
      float* c = p.c + region.first_row * p.c_stride + column;
      Multiply(Product{.m = rows,
                       .n = std::min(kPanel, b.n - column),
                       .k = (end - first) * b.block_size,
                       .a = a + first * b.block_size,
                       .a_stride = p.a_stride,
                       .b = {weights},
                       .c = c,
                       .c_stride = p.c_stride,
                       .bias = first == 0 && p.bias != nullptr ? p.bias + column : nullptr,
                       .addend = first == 0 ? nullptr : c,
                       .addend_stride = p.c_stride});
    }
  }
}

void MultiplyBlocks(core::runtime::RuntimeContext& rt, const BlockMatrix& b, const Product& p,
                    const Region& region) {
  (b.bits == 2   ? MultiplyRegion<2>
   : b.bits == 4 ? MultiplyRegion<4>
                 : MultiplyRegion<8>)(rt, b, p, region);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void Multiply(core::runtime::RuntimeContext& rt, const BlockMatrix& b, const Product& product,
              Activations activations) {
  // For more rows, floats that are dequantized once are as fast as three bytes.
  constexpr int64_t kMostRowsAsDigits = 4;
  bool suits_integers = activations == Activations::kBytes;
  if (!suits_integers && product.m <= kMostRowsAsDigits) {
    suits_integers = true;
    for (int64_t row = 0; row < product.m && suits_integers; ++row) {
      suits_integers = ONNXLIGHT_DISPATCH(IsEvenRow)(product.a + row * product.a_stride, b.k);
    }
  }
  if (suits_integers && MultiplyInIntegers(rt, b, product, activations)) return;
  const double cost = static_cast<double>(product.m + 4) * static_cast<double>(b.n * b.k);
  ForEachRegion(rt, product.m, b.n, PanelWidth(), cost, [&](const Region& region) {
    ONNXLIGHT_DISPATCH(MultiplyBlocks)(rt, b, product, region);
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
