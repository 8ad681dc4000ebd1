// The product with a BlockMatrix in integer arithmetic.
#include <algorithm>
#include <atomic>

#include "onnxlight/cpu/gemm/block_tiles.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using core::runtime::RuntimeContext;
using core::runtime::Tensor;
using onnx_kernels::CeilDiv;

class BlockProduct {
 public:
  BlockProduct(const BlockMatrix& b, const Product& product, const BlockTiles& tiles, int digits)
      : b_(b),
        p_(product),
        tiles_(tiles),
        digits_(digits),
        tile_rows_(ByteGroup::kRows / digits),
        group_size_(ByteGroup::SizeFor(b)),
        block_floats_(b.block_rows() * width_) {}

  bool Quantize(RuntimeContext& rt) {
    const int64_t tiles = CeilDiv(p_.m, tile_rows_);
    const int64_t bytes = b_.k / group_size_ * static_cast<int64_t>(sizeof(ByteGroup));
    storage_ = rt.Allocate(core::runtime::kUint8, {tiles, bytes});
    groups_ = static_cast<ByteGroup*>(storage_.mutable_bytes());
    // Its rows past the last are multiplied too.
    if (digits_ == 1 && p_.m > 1 && p_.m % tile_rows_ != 0) {
      std::fill(GroupsOf(tiles - 1), GroupsOf(tiles), ByteGroup{});
    }
    const int32_t zero = b_.has_zeros ? 0 : static_cast<int32_t>(b_.usual_zero());
    std::atomic<bool> has_failed = false;
    const auto cost = static_cast<double>(tile_rows_ * b_.k);
    rt.ParallelFor(tiles, cost, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin * tile_rows_; row < std::min(p_.m, end * tile_rows_); ++row) {
        const Quantizing job{.values = p_.a + row * p_.a_stride,
                             .length = b_.k,
                             .group_size = group_size_,
                             .splits_nibbles = b_.bits == 4,
                             .start_factor = tiles_.code_shift - zero,
                             .row = static_cast<int>(row % tile_rows_),
                             .digits = digits_};
        if (!QuantizeRow(job, GroupsOf(row / tile_rows_))) has_failed = true;
      }
    });
    return !has_failed;
  }

  void Multiply(RuntimeContext& rt) const {
    const int64_t panels = CeilDiv(b_.n, width_);
    if (digits_ > 1 || p_.m < ByteGroup::kRows) {
      // Memory is the limit, and each task more breaks a stream of it.
      const double cost = static_cast<double>(p_.m + 4) * static_cast<double>(b_.n * b_.k);
      return ForEachRegion(rt, 1, b_.n, width_, cost, [&](const Region& region) {
        for (int64_t column = region.first_column; column < region.end_column; column += width_) {
          Stream(column);
        }
      });
    }
    const int64_t bands = CeilDiv(p_.m, kMostBandRows);
    const int64_t band_rows = CeilDiv(CeilDiv(p_.m, bands), tile_rows_) * tile_rows_;
    // A vector of bytes takes a small part of the time of one plain step.
    const double cost = static_cast<double>(band_rows * width_ * b_.k) / 32;
    rt.ParallelFor(CeilDiv(p_.m, band_rows) * panels, cost, [&](int64_t begin, int64_t end) {
      const int64_t expanded_rows = blocks_at_once() * (b_.block_size / 4 + 2);
      Tensor scratch = rt.Allocate(core::runtime::kFloat, {band_rows + expanded_rows, width_});
      auto* totals = scratch.MutableData<float>();
      for (int64_t task = begin; task < end; ++task) {
        const int64_t first = task / panels * band_rows;
        MultiplyBand(first, std::min(band_rows, p_.m - first), task % panels * width_, totals,
                     totals + band_rows * width_);
      }
    });
  }

 private:
  static constexpr int64_t kMostPanelWidth = 64;
  // The groups of so many rows stay in the second-level cache, and the weights of so many places
  // along k in the first.
  static constexpr int64_t kMostBandRows = 128;
  static constexpr int64_t kDepthAtOnce = 256;

  int64_t blocks_at_once() const { return CeilDiv(kDepthAtOnce, b_.block_size); }
  ByteGroup* GroupsOf(int64_t tile) const { return groups_ + tile * (b_.k / group_size_); }

  BlockRun RunOf(int64_t column, int64_t first_block, int64_t blocks) const {
    const int64_t index = column / width_ * b_.blocks() + first_block;
    const auto* panels = static_cast<const float*>(b_.panels.get());
    return {panels + index * block_floats_, blocks, b_.block_size, b_.has_zeros};
  }

  void StoreRow(const float* totals, int64_t row, int64_t column) const {
    StoreTotals(totals, digits_, p_.bias != nullptr ? p_.bias + column : nullptr,
                p_.c + row * p_.c_stride + column, std::min(width_, b_.n - column));
  }

  // A panel with few rows, for which expanding the weights would not pay.
  void Stream(int64_t column) const {
    const bool is_one_row = p_.m * digits_ == 1;
    const BlockRun run = RunOf(column, 0, b_.blocks());
    for (int64_t first = 0; first < p_.m; first += tile_rows_) {
      alignas(64) float totals[3 * kMostPanelWidth];
      std::fill_n(totals, is_one_row ? width_ : 3 * width_, 0.0F);
      (is_one_row ? tiles_.one_row : tiles_.three_rows)(run, GroupsOf(first / tile_rows_), totals);
      for (int64_t row = first; row < std::min(p_.m, first + tile_rows_); ++row) {
        StoreRow(totals + (row - first) * width_, row, column);
      }
    }
  }

  void MultiplyBand(int64_t first_row, int64_t rows, int64_t column, float* totals,
                    float* expanded) const {
    constexpr int64_t kCacheLine = 64;
    const int64_t tiles = CeilDiv(rows, tile_rows_);
    std::fill_n(totals, tiles * tile_rows_ * width_, 0.0F);
    const int64_t run_bytes = blocks_at_once() * block_floats_ * int64_t{sizeof(float)};
    const int64_t lines_for_tile = CeilDiv(run_bytes / kCacheLine, tiles);
    const int64_t tile_groups = b_.k / group_size_;
    for (int64_t block = 0; block < b_.blocks(); block += blocks_at_once()) {
      BlockRun run = RunOf(column, block, std::min(blocks_at_once(), b_.blocks() - block));
      auto ahead = reinterpret_cast<uintptr_t>(run.data + run.blocks * block_floats_);
      if (tiles_.expand != nullptr) {
        tiles_.expand(run, expanded);
        run.data = expanded;
      }
      const ByteGroup* groups =
          GroupsOf(first_row / tile_rows_) + block * b_.block_size / group_size_;
      for (int64_t tile = 0; tile < tiles; ++tile) {
        // The next run arrives while this one is multiplied.
        for (int64_t line = 0; line < lines_for_tile; ++line, ahead += kCacheLine) {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the data, as no pointer may.
          wire::PrefetchFar(reinterpret_cast<const void*>(ahead));
        }
        tiles_.four_rows(run, groups + tile * tile_groups, totals + tile * tile_rows_ * width_);
      }
    }
    for (int64_t row = 0; row < rows; ++row) {
      StoreRow(totals + row * width_, first_row + row, column);
    }
  }

  const BlockMatrix& b_;
  const Product& p_;
  const BlockTiles& tiles_;
  int digits_;
  int64_t tile_rows_;  // Of the left factor.
  int64_t group_size_;
  int64_t width_ = PanelWidth();
  int64_t block_floats_;
  Tensor storage_;
  ByteGroup* groups_ = nullptr;
};

}  // namespace

bool MultiplyInIntegers(RuntimeContext& rt, const BlockMatrix& b, const Product& product,
                        Activations activations) {
  if (b.bits < 4) return false;
  const BlockTiles tiles = BlockTilesFor(b.bits);
  if (tiles.one_row == nullptr) return false;
  const int digits = activations == Activations::kBytes ? 1 : ByteGroup::kDigits;
  BlockProduct job(b, product, tiles, digits);
  if (!job.Quantize(rt)) return false;
  job.Multiply(rt);
  return true;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
