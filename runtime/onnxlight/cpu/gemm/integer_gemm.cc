#include "onnxlight/cpu/gemm/integer_gemm.h"

#include <array>
#include <type_traits>
#include <utility>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/integer_gemm.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using namespace core::runtime;
using IntTag = hn::RebindToSigned<FloatTag>;
using Ints = hn::Vec<IntTag>;
constexpr IntTag kInts;

constexpr int kTileRows = 6;
constexpr int kTileVectors = kRegisters / 8;
constexpr int64_t kPanel = kTileVectors * kLanes;

// The left factor, with a word of 32 bits for each group: four unsigned bytes or two int16.
struct Left {
  const uint8_t* words;
  int64_t stride;            // In bytes.
  const uint32_t* row_sums;  // Of a - a_zero.
  int32_t zero;
};

struct Tile {
  const IntegerProduct& product;
  const Left& a;
  int64_t row;
  int64_t column;
  uintptr_t ahead;  // As for floats.
  uintptr_t ahead_step;
};

// Without VNNI the bytes are widened first. x86's product of byte pairs would saturate.
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
template <int kGroup>
HWY_INLINE Ints LoadGroups(const int8_t* from) {
  const hn::Repartition<int16_t, IntTag> shorts;
  if constexpr (kGroup == 4) {
    return hn::BitCast(kInts, hn::LoadU(hn::Repartition<int8_t, IntTag>(), from));
  } else {
    const hn::Rebind<int8_t, decltype(shorts)> bytes;
    return hn::BitCast(kInts, hn::PromoteTo(shorts, hn::LoadU(bytes, from)));
  }
}

// In assembly, since the target lacks VNNI, and since g++ would copy and spill the sums.
template <int kGroup>
HWY_INLINE void AddProducts(Ints a, Ints b, Ints& sum) {
#if !ONNX_LIGHT_GNU
  sum = sum + Ints{_mm256_madd_epi16(a.raw, b.raw)};
#else
  auto raw = sum.raw;
  if constexpr (kGroup == 4) {
    asm("vpdpbusd %2, %1, %0" : "+v"(raw) : "v"(a.raw), "v"(b.raw));
  } else {
    decltype(raw) pairs;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+v"(raw), "=&v"(pairs)
        : "v"(a.raw), "v"(b.raw));
  }
  sum.raw = raw;
#endif
}
#else
template <int kGroup>
HWY_INLINE Ints LoadGroups(const int8_t* from) {
  int16_t shorts[2 * kLanes];
  int32_t words[kLanes];
  std::copy_n(from, 2 * kLanes, shorts);
  std::memcpy(words, shorts, sizeof(words));
  return hn::LoadU(kInts, words);
}

template <int kGroup>
HWY_INLINE void AddProducts(Ints a, Ints b, Ints& sum) {
  const auto low = [](Ints v) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(v)); };
  sum = sum + low(a) * low(b) + hn::ShiftRight<16>(a) * hn::ShiftRight<16>(b);
}
#endif

// Wraps, which the portable form of a signed product does not.
HWY_INLINE Ints Times(Ints a, uint32_t b) {
  const hn::RebindToUnsigned<IntTag> words;
  return hn::BitCast(kInts, hn::BitCast(words, a) * hn::Set(words, b));
}

HWY_INLINE Ints LoadIntsUpTo(const void* from, int64_t count) {
  return hn::BitCast(kInts, LoadUpTo(static_cast<const float*>(from), count));
}

// Takes out the zero points, and stores the tile.
HWY_NOINLINE void Finish(const Tile& tile, int rows, const int32_t* sums) {
  const IntegerProduct p = tile.product;
  const int64_t n = p.b->n;
  const auto* column_sums = static_cast<const int32_t*>(p.b->column_sums.address());
  for (int64_t j = tile.column; j < std::min(n, tile.column + kPanel); j += kLanes) {
    const int64_t count = n - j;
    const Ints offset = Times(hn::LoadU(kInts, column_sums + j), tile.a.zero);
    const Ints b_zero = p.b_zeros != nullptr ? LoadIntsUpTo(p.b_zeros + j, count) : hn::Zero(kInts);
    const Floats scale = p.scales != nullptr ? LoadUpTo(p.scales + j, count) : Zeros();
    const Floats bias = p.bias != nullptr ? LoadUpTo(p.bias + j, count) : Zeros();
    for (int64_t i = 0, row = tile.row; i < rows; ++i, ++row) {
      Ints sum = hn::Load(kInts, sums + i * kPanel + j - tile.column) - offset;
      if (p.b_zeros != nullptr) sum = sum - Times(b_zero, tile.a.row_sums[row]);
      Floats result = hn::BitCast(kFloats, sum);
      if (p.scales != nullptr) result = hn::MulAdd(hn::ConvertTo(kFloats, sum), scale, bias);
      if (p.addend != nullptr)
        result = result + LoadUpTo(p.addend + row * p.addend_stride + j, count);
      StoreUpTo(result, static_cast<float*>(p.c) + row * n + j, count);
    }
  }
}

// A last panel may need fewer vectors.
template <int kGroup, int kRows, int kVectors>
void MultiplyTile(const Tile& tile) {
  const PackedIntegers& packed = *tile.product.b;
  const int8_t* b =
      static_cast<const int8_t*>(packed.bytes.address()) + tile.column * packed.padded_k;
  const int8_t* const end = b + packed.padded_k * kPanel;
  const int64_t a_stride = tile.a.stride;
  const uint8_t* a = tile.a.words + tile.row * a_stride;
  Ints sums[kRows][kVectors];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) sums[i][j] = hn::Zero(kInts);
  }
  for (uintptr_t ahead = tile.ahead; b != end; b += kGroup * kPanel, a += 4) {
    Ints row[kVectors];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) row[j] = LoadGroups<kGroup>(b + j * kGroup * kLanes);
    Prefetch(ahead);
    if constexpr (kGroup == 4) Prefetch(ahead + 64);
    ahead += tile.ahead_step;
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      int32_t word;
      std::memcpy(&word, a + i * a_stride, sizeof(word));
      const Ints words = hn::Set(kInts, word);
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kVectors; ++j) AddProducts<kGroup>(words, row[j], sums[i][j]);
    }
  }
  HWY_ALIGN int32_t results[kRows * kPanel];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) {
      hn::Store(sums[i][j], kInts, results + i * kPanel + j * kLanes);
    }
  }
  Finish(tile, kRows, results);
}

template <int kGroup, int kVectors>
constexpr void (*kTilesByRows[kTileRows])(const Tile&) = {
    MultiplyTile<kGroup, 1, kVectors>, MultiplyTile<kGroup, 2, kVectors>,
    MultiplyTile<kGroup, 3, kVectors>, MultiplyTile<kGroup, 4, kVectors>,
    MultiplyTile<kGroup, 5, kVectors>, MultiplyTile<kGroup, 6, kVectors>};

template <int kGroup>
void MultiplyRegion(const IntegerProduct& p, const Left& a, const Region& region) {
  const int64_t n = p.b->n;
  const int64_t padded_k = p.b->padded_k;
  const auto bytes = reinterpret_cast<uintptr_t>(p.b->bytes.address());
  const int64_t height = std::clamp<int64_t>(50000 / a.stride, 4, 24) * kTileRows;
  for (int64_t row = region.first_row; row < region.end_row; row += height) {
    const int64_t rows = std::min(height, region.end_row - row);
    const int64_t tiles = (rows + kTileRows - 1) / kTileRows;
    const auto ahead_step = static_cast<uintptr_t>((kGroup * kPanel + tiles - 1) / tiles);
    for (int64_t column = region.first_column; column < region.end_column; column += kPanel) {
      const auto next_panel = static_cast<uintptr_t>((column + kPanel) * padded_k);
      Tile tile{p, a, row, column, bytes + next_panel, ahead_step};
      const auto& multiply = n - column > kPanel / 2 ? kTilesByRows<kGroup, kTileVectors>
                                                     : kTilesByRows<kGroup, kTileVectors / 2>;
      for (int64_t i = 0; i < tiles; ++i) {
        const int64_t count = rows / tiles + (i < rows % tiles ? 1 : 0);
        multiply[count - 1](tile);
        tile.row += count;
        tile.ahead += ahead_step * (padded_k / kGroup);
      }
    }
    float* c = static_cast<float*>(p.c) + row * n + region.first_column;
    Activate(p.activation, c, c, region.end_column - region.first_column, rows, n);
  }
}

template <int kGroup>
void MultiplyInGroups(RuntimeContext& rt, const IntegerProduct& p) {
  using Element = std::conditional_t<kGroup == 4, uint8_t, int16_t>;
  const int64_t k = p.b->k;
  const int64_t padded_k = p.b->padded_k;
  const uint8_t flip = p.a_is_signed ? 0x80 : 0;
  Left a{p.a, padded_k / kGroup * 4, nullptr, p.a_zero + flip};
  Tensor words;
  if (kGroup != 4 || flip != 0 || k != padded_k) {
    words = rt.Allocate(kTypeOf<Element>, {p.m, padded_k});
    a.words = static_cast<const uint8_t*>(words.bytes());
    for (int64_t row = 0; row < p.m; ++row) {
      const uint8_t* from = p.a + row * k;
      Element* to = words.MutableData<Element>() + row * padded_k;
      for (int64_t i = 0; i < k; ++i) to[i] = static_cast<Element>(from[i] ^ flip);
      std::fill(to + k, to + padded_k, 0);
    }
  }
  Tensor row_sums;
  if (p.b_zeros != nullptr) {
    row_sums = rt.Allocate(kUint32, {p.m});
    a.row_sums = row_sums.Data<uint32_t>();
    for (int64_t row = 0; row < p.m; ++row) {
      uint32_t sum = 0;
      for (int64_t i = 0; i < k; ++i) sum += p.a[row * k + i] ^ flip;
      row_sums.MutableData<uint32_t>()[row] = sum - static_cast<uint32_t>(k * a.zero);
    }
  }
  const double cost = static_cast<double>(p.m + 4) * static_cast<double>(p.b->n * k) / kGroup;
  ForEachRegion(rt, p.m, p.b->n, kPanel, cost,
                [&](const Region& region) { MultiplyRegion<kGroup>(p, a, region); });
}

void MultiplyIntegers(RuntimeContext& rt, const IntegerProduct& p) {
#if HWY_TARGET == HWY_AVX3
  if (p.b->group == 4) return MultiplyInGroups<4>(rt, p);
#endif
  MultiplyInGroups<2>(rt, p);
}

int64_t Panel() { return kPanel; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

int64_t IntegerPanelWidth() { return ONNXLIGHT_DISPATCH(Panel)(); }

void Multiply(core::runtime::RuntimeContext& rt, const IntegerProduct& product) {
  ONNXLIGHT_DISPATCH(MultiplyIntegers)(rt, product);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
