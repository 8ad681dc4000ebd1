#include "onnxlight/cpu/gemm/gemm.h"

#include <array>
#include <utility>

#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/gemm/gemm.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/gemm/tile-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

constexpr int kTileRows = float_tile::kMostRows;
constexpr int kTileVectors = float_tile::kMostVectors;
constexpr int64_t kPanel = kTileVectors * kLanes;
// A block of a, of at most these rows and depth, stays in the second-level cache.
constexpr int64_t kBlockRows = 24 * kTileRows;
constexpr int64_t kBlockDepth = 512;
// Few rows need no blocks, but a longer sum in one register would drift.
constexpr int64_t kLongestSum = 4096;
constexpr int64_t kScratchDepth = 192;

struct Tile {
  int64_t depth;
  const float* a;
  // Of each row from `a`. Were they a stride, the compiler would work them out in each step.
  int64_t a_offsets[kTileRows];
  float_tile::RightRows b;
  bool has_pairs;
  float* c;
  int64_t c_stride;
  int64_t columns;
  float alpha;
  const float* bias;
  const float* addend;
  int64_t addend_stride;
  float_tile::Ahead ahead;
};

template <bool kPairs, int kRows, int kVectors>
void MultiplyTile(const Tile& tile) {
  Floats sums[kRows][kVectors];
  const float* rows[kRows];
  ONNXLIGHT_UNROLLED
  for (int i = 0; i < kRows; ++i) {
    rows[i] = tile.a + tile.a_offsets[i];
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kVectors; ++j) sums[i][j] = Zeros();
  }
  float_tile::RightRows b = tile.b;
  float_tile::Ahead ahead = tile.ahead;
  float_tile::AddProducts<kPairs>(rows, 0, tile.depth, b, ahead, sums);
  const Floats alpha = Splat(tile.alpha);
  const float* const addend = tile.addend;
  const int64_t addend_stride = tile.addend_stride;
  float* const c = tile.c;
  const int64_t c_stride = tile.c_stride;
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kVectors; ++j) {
    const int64_t count = j + 1 < kVectors ? kLanes : tile.columns - j * kLanes;
    const Floats bias = tile.bias != nullptr ? LoadUpTo(tile.bias + j * kLanes, count) : Zeros();
    ONNXLIGHT_UNROLLED
    for (int i = 0; i < kRows; ++i) {
      Floats sum = hn::MulAdd(sums[i][j], alpha, bias);
      if (addend != nullptr) sum = sum + LoadUpTo(addend + i * addend_stride + j * kLanes, count);
      StoreUpTo(sum, c + i * c_stride + j * kLanes, count);
    }
  }
}

using TileFunction = void (*)(const Tile&);

template <bool kPairs, int... kIndex>
constexpr auto ListTiles(std::integer_sequence<int, kIndex...> /*indices*/) {
  return std::array<TileFunction, sizeof...(kIndex)>{
      MultiplyTile<kPairs, kIndex / kTileVectors + 1, kIndex % kTileVectors + 1>...};
}

template <bool kPairs>
TileFunction TileFor(int64_t rows, int64_t columns) {
  static constexpr auto kTiles =
      ListTiles<kPairs>(std::make_integer_sequence<int, kTileRows * kTileVectors>());
  // With so few rows it takes two panels to keep the multipliers busy.
  if (columns > kPanel) {
    return rows == 1 ? MultiplyTile<kPairs, 1, 2 * kTileVectors>
                     : MultiplyTile<kPairs, 2, 2 * kTileVectors>;
  }
  return kTiles[(rows - 1) * kTileVectors + (columns - 1) / kLanes];
}

// Splits the rows evenly, since a short last tile would be slow.
void MultiplyPanel(Tile tile, int64_t rows, int64_t a_stride) {
  const int64_t tiles = (rows + kTileRows - 1) / kTileRows;
  const int64_t height = rows / tiles;
  const int64_t taller = rows % tiles;
  if (tile.ahead.step != 0) tile.ahead.step = (tile.ahead.step + tiles - 1) / tiles;
  auto* tile_for = &TileFor<false>;
  if (tile.has_pairs) tile_for = &TileFor<float_tile::kHasPairs>;
  for (int64_t i = 0;;) {
    const int64_t count = height + (i < taller ? 1 : 0);
    tile_for(count, tile.columns)(tile);
    if (++i == tiles) return;
    tile.a += count * a_stride;
    tile.c += count * tile.c_stride;
    if (tile.addend != nullptr) tile.addend += count * tile.addend_stride;
    tile.ahead.address += tile.ahead.step * tile.depth;
  }
}

// Adds the part of the sums from `start` to `start + depth`.
void MultiplyBlock(const Product& p, const Region& block, int64_t start, int64_t depth,
                   bool reads_in_place) {
  HWY_ALIGN float scratch[kScratchDepth * kPanel];
  const int64_t row = block.first_row;
  const int64_t rows = block.end_row - row;
  const bool is_packed = p.b.is_packed();
  Tile tile{};
  tile.depth = depth;
  tile.a = p.a + row * p.a_stride + start;
  for (int i = 0; i < kTileRows; ++i) tile.a_offsets[i] = i * p.a_stride;
  tile.has_pairs = p.b.layout == RightMatrix::kPackedPairs;
  tile.c_stride = p.c_stride;
  tile.alpha = p.alpha;
  for (int64_t column = block.first_column; column < block.end_column; column += tile.columns) {
    const int64_t left = block.end_column - column;
    const bool is_wide = rows <= 2 && left >= 2 * kPanel && (is_packed || reads_in_place);
    tile.columns = is_wide ? 2 * kPanel : std::min(kPanel, left);
    tile.b.stride = std::min(kPanel, (tile.columns + kLanes - 1) / kLanes * kLanes);
    tile.ahead.address = reinterpret_cast<uintptr_t>(tile.a);
    if (is_packed) {
      tile.b.next = p.b.data + column * p.k + start * tile.b.stride;
      tile.b.next_panel = kPanel * p.k;
      const int64_t next = left > kPanel ? (column + kPanel) * p.k + start * kPanel
                                         : block.first_column * p.k + (start + depth) * kPanel;
      tile.ahead.address = reinterpret_cast<uintptr_t>(p.b.data) + next * sizeof(float);
      tile.ahead.step = kPanel * sizeof(float);
    } else if (reads_in_place && tile.columns % kLanes == 0) {
      tile.b.next = p.b.data + start * p.b.stride + column;
      tile.b.stride = p.b.stride;
      tile.b.next_panel = kPanel;
    } else {
      RightMatrix part = p.b;
      part.data += part.layout == RightMatrix::kRows ? start * part.stride + column
                                                     : column * part.stride + start;
      PackRows(part, 0, depth, depth, tile.columns, scratch);
      tile.b.next = scratch;
    }
    tile.c = p.c + row * p.c_stride + column;
    if (start == 0) {
      tile.bias = p.bias != nullptr ? p.bias + column : nullptr;
      tile.addend = p.addend != nullptr ? p.addend + row * p.addend_stride + column : nullptr;
      tile.addend_stride = p.addend_stride;
    } else {
      tile.addend = tile.c;
      tile.addend_stride = p.c_stride;
    }
    MultiplyPanel(tile, rows, p.a_stride);
  }
}

// For so few rows or columns that packing a column-major b would cost more than the product.
void MultiplyByDots(const Product& p, const Region& region) {
  constexpr int kAtOnce = 4;
  for (int64_t row = region.first_row; row < region.end_row; ++row) {
    const float* a = p.a + row * p.a_stride;
    for (int64_t column = region.first_column; column < region.end_column; column += kAtOnce) {
      const int64_t count = std::min<int64_t>(kAtOnce, region.end_column - column);
      const float* b[kAtOnce];
      Floats sums[kAtOnce];
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kAtOnce; ++j) {
        b[j] = p.b.data + (column + (j < count ? j : 0)) * p.b.stride;
        sums[j] = Zeros();
      }
      for (int64_t i = 0; i < p.k; i += kLanes) {
        const Floats x = LoadUpTo(a + i, p.k - i);
        ONNXLIGHT_UNROLLED
        for (int j = 0; j < kAtOnce; ++j) {
          sums[j] = hn::MulAdd(x, LoadUpTo(b[j] + i, p.k - i), sums[j]);
        }
      }
      ONNXLIGHT_UNROLLED
      for (int j = 0; j < kAtOnce; ++j) {
        if (j == count) break;
        float sum = Sum(sums[j]) * p.alpha;
        if (p.bias != nullptr) sum += p.bias[column + j];
        if (p.addend != nullptr) sum += p.addend[row * p.addend_stride + column + j];
        p.c[row * p.c_stride + column + j] = sum;
      }
    }
  }
}

// The size of the fewest equal parts of `count` that are at most `limit`.
int64_t EvenPart(int64_t count, int64_t limit) {
  if (count <= limit) return count;
  const int64_t parts = (count + limit - 1) / limit;
  return (count + parts - 1) / parts;
}

void MultiplyRegion(const Product& p, const Region& region) {
  const int64_t rows = region.end_row - region.first_row;
  const bool is_small = p.k * p.b.stride <= 4096;
  const bool reads_in_place = p.b.layout == RightMatrix::kRows && (rows <= kTileRows || is_small);
  int64_t most_depth = rows <= kTileRows ? kLongestSum : kBlockDepth;
  if (!p.b.is_packed()) {
    // The processor prefetches along only so many rows at once.
    most_depth = reads_in_place && p.n > 4 * kPanel && !is_small ? 16 : kScratchDepth;
  }
  const int64_t depth = EvenPart(p.k, most_depth);
  const int64_t height = EvenPart(rows, kBlockRows);
  for (int64_t row = region.first_row; row < region.end_row; row += height) {
    const Region block{row, std::min(region.end_row, row + height), region.first_column,
                       region.end_column};
    if (p.b.layout == RightMatrix::kColumns && (rows <= 2 || p.n <= 2)) {
      MultiplyByDots(p, block);
    } else {
      for (int64_t start = 0; start < p.k; start += depth) {
        MultiplyBlock(p, block, start, std::min(depth, p.k - start), reads_in_place);
      }
    }
    float* c = p.c + row * p.c_stride + block.first_column;
    Activate(p.activation, c, c, block.end_column - block.first_column, block.end_row - row,
             p.c_stride);
  }
}

// Rounds a block of rows at a time, which then stays in the cache.
void MultiplyRegionInPairs(core::runtime::RuntimeContext& rt, const Product& p,
                           const Region& region) {
  const int64_t height = EvenPart(region.end_row - region.first_row, kBlockRows);
  Product block = p;
  block.k = block.a_stride = PairCount(p.k);
  core::runtime::Tensor pairs = rt.Allocate(core::runtime::kFloat, {height, block.k});
  block.a = pairs.Data<float>();
  for (int64_t row = region.first_row; row < region.end_row; row += height) {
    block.m = std::min(height, region.end_row - row);
    PairNeighbours(p.a + row * p.a_stride, p.a_stride, p.k, block.m, pairs.MutableData<float>());
    block.c = p.c + row * p.c_stride;
    if (p.addend != nullptr) block.addend = p.addend + row * p.addend_stride;
    MultiplyRegion(block, {0, block.m, region.first_column, region.end_column});
  }
}

int64_t Panel() { return kPanel; }

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

int64_t PanelWidth() { return ONNXLIGHT_DISPATCH(Panel)(); }

void Multiply(const Product& product) {
  ONNXLIGHT_DISPATCH(MultiplyRegion)(product, {0, product.m, 0, product.n});
}

void Multiply(core::runtime::RuntimeContext& rt, const Product& product) {
  // Reading b costs as much as a few more rows.
  const double cost =
      static_cast<double>(product.m + 4) * static_cast<double>(product.n * product.k);
  ForEachRegion(rt, product.m, product.n, PanelWidth(), cost, [&](const Region& region) {
    if (product.b.layout == RightMatrix::kPackedPairs) {
      ONNXLIGHT_DISPATCH(MultiplyRegionInPairs)(rt, product, region);
    } else {
      ONNXLIGHT_DISPATCH(MultiplyRegion)(product, region);
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
