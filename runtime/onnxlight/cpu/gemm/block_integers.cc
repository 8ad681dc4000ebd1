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
  BlockProduct(RuntimeContext& rt, const BlockMatrix& b, const Product& product,
               const BlockTiles& loops, int digits)
      : rt_(rt),
        b_(b),
        p_(product),
        loops_(loops),
        digits_(digits),
        tile_rows_(ByteGroup::kRows / digits),
        tiles_(CeilDiv(product.m, tile_rows_)),
        panels_(CeilDiv(b.n, width_)),
        group_size_(ByteGroup::SizeFor(b)),
        tile_groups_(b.k / group_size_),
        storage_(rt.Allocate(core::runtime::kUint8,
                             {tiles_, tile_groups_ * int64_t{sizeof(ByteGroup)}})),
        groups_(static_cast<ByteGroup*>(storage_.mutable_bytes())) {}

  // Returns false if some row could not be quantized.
  bool Run() {
    const int64_t threads = rt_.num_threads();
    if (digits_ == 1 && tiles_ >= threads * kLeastBandTiles) {
      // A thread keeps its rows in its own cache, from the floats to the result.
      const int64_t bands = CeilDiv(tiles_, threads * kMostBandTiles) * threads;
      rt_.ParallelTasks(bands, [&](int64_t band, int /*thread*/) {
        const Range tiles = Share(tiles_, band, bands);
        Quantize(tiles);
        if (!has_failed_) MultiplyBand(tiles, {0, panels_});
      });
      return !has_failed_;
    }
    rt_.ParallelFor(tiles_, static_cast<double>(tile_rows_ * b_.k),
                    [&](int64_t begin, int64_t end) {
                      Quantize({begin, end});
                    });
    if (has_failed_) return false;
    const int64_t bands = CeilDiv(tiles_, kMostBandTiles);
    const int64_t parts = PartsOfPanels();
    rt_.ParallelTasks(bands * parts, [&](int64_t task, int /*thread*/) {
      const Range panels = Share(panels_, task % parts, parts);
      if (digits_ > 1 || p_.m < ByteGroup::kRows) return Stream(panels);
      MultiplyBand(Share(tiles_, task / parts, bands), panels);
    });
    return true;
  }

 private:
  struct Range {
    int64_t begin;
    int64_t end;
  };

  static constexpr int64_t kMostPanelWidth = 64;
  // Fewer rows do not pay for expanding all weights on each thread. The groups of more leave the
  // second-level cache.
  static constexpr int64_t kLeastBandTiles = 8;
  static constexpr int64_t kMostBandTiles = 32;
  // So many places along k of a panel stay in the first-level cache.
  static constexpr int64_t kDepthAtOnce = 256;

  // The first share is the largest, as the calling thread takes it, and starts first.
  static Range Share(int64_t count, int64_t index, int64_t shares) {
    return {CeilDiv(count * index, shares), CeilDiv(count * (index + 1), shares)};
  }

  // Into the second-level cache.
  static void Fetch(uintptr_t address, int64_t bytes) {
    constexpr int64_t kCacheLine = 64;
    for (; bytes > 0; bytes -= kCacheLine, address += kCacheLine) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the data, as no pointer may.
      wire::PrefetchFar(reinterpret_cast<const void*>(address));
    }
  }

  // Each part more breaks a stream from memory, but evens out the load.
  int64_t PartsOfPanels() const {
    constexpr int64_t kLeastWeights = 1 << 16;
    constexpr int64_t kMostWeights = 1 << 21;
    const int64_t weights = b_.n * b_.k;
    const int64_t threads = rt_.num_threads();
    const int64_t wanted = CeilDiv(weights, threads * kMostWeights) * threads;
    return std::clamp<int64_t>(weights / kLeastWeights * tiles_, 1, std::min(wanted, panels_));
  }

  ByteGroup* GroupsOf(int64_t tile) const { return groups_ + tile * tile_groups_; }
  float* ResultAt(int64_t row, int64_t panel) const {
    return p_.c + row * p_.c_stride + panel * width_;
  }

  BlockRun RunOf(int64_t panel, int64_t first_block, int64_t blocks) const {
    const int64_t first_row = (panel * b_.blocks() + first_block) * b_.block_rows();
    const auto* data = static_cast<const float*>(b_.panels.get());
    return {data + first_row * width_, blocks, b_.block_size, b_.has_zeros};
  }

  void Quantize(Range tiles) {
    // The rows that fill up the last tile are multiplied too.
    if (p_.m > 1 && tiles.end * tile_rows_ > p_.m) {
      std::fill(GroupsOf(tiles_ - 1), GroupsOf(tiles_), ByteGroup{});
    }
    const int32_t zero = b_.has_zeros ? 0 : static_cast<int32_t>(b_.usual_zero());
    const int64_t end = std::min(p_.m, tiles.end * tile_rows_);
    for (int64_t row = tiles.begin * tile_rows_; row < end; ++row) {
      const Quantizing job{.values = p_.a + row * p_.a_stride,
                           .length = b_.k,
                           .group_size = group_size_,
                           .splits_nibbles = b_.bits == 4,
                           .start_factor = loops_.code_shift - zero,
                           .row = static_cast<int>(row % tile_rows_),
                           .digits = digits_};
      if (!QuantizeRow(job, GroupsOf(row / tile_rows_))) has_failed_ = true;
    }
  }

  void Store(const float* totals, Range tiles, int64_t panel) const {
    const int64_t row = tiles.begin * tile_rows_;
    StoreTotals({.totals = totals,
                 .rows = std::min(p_.m, tiles.end * tile_rows_) - row,
                 .digits = digits_,
                 .columns = std::min(width_, b_.n - panel * width_),
                 .bias = p_.bias != nullptr ? p_.bias + panel * width_ : nullptr,
                 .to = ResultAt(row, panel),
                 .stride = p_.c_stride});
  }

  // For few rows, for which expanding the weights would not pay.
  void Stream(Range panels) const {
    const bool is_one_row = p_.m * digits_ == 1;
    const AddTile add = is_one_row ? loops_.one_row : loops_.three_rows;
    // Another thread may have written them.
    Fetch(reinterpret_cast<uintptr_t>(groups_), static_cast<int64_t>(storage_.byte_size()));
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      for (int64_t tile = 0; tile < tiles_; ++tile) {
        alignas(64) float totals[3 * kMostPanelWidth];
        std::fill_n(totals, is_one_row ? width_ : 3 * width_, 0.0F);
        add(RunOf(panel, 0, b_.blocks()), GroupsOf(tile), totals);
        Store(totals, {tile, tile + 1}, panel);
      }
    }
  }

  void MultiplyBand(Range tiles, Range panels) const {
    const int64_t at_once = CeilDiv(kDepthAtOnce, b_.block_size);
    const int64_t rows = (tiles.end - tiles.begin) * tile_rows_;
    const int64_t expanded_rows = at_once * (b_.block_size / 4 + 2);
    Tensor scratch = rt_.Allocate(core::runtime::kFloat, {rows + expanded_rows, width_});
    auto* totals = scratch.MutableData<float>();
    for (int64_t panel = panels.begin; panel < panels.end; ++panel) {
      rt_.ThrowIfCancelled();
      std::fill_n(totals, rows * width_, 0.0F);
      for (int64_t block = 0; block < b_.blocks(); block += at_once) {
        const Range blocks{block, std::min(block + at_once, b_.blocks())};
        AddBlocks(tiles, panel, blocks, totals, totals + rows * width_);
      }
      Store(totals, tiles, panel);
    }
  }

  void AddBlocks(Range tiles, int64_t panel, Range blocks, float* totals, float* expanded) const {
    const int64_t row_bytes = width_ * int64_t{sizeof(float)};
    BlockRun run = RunOf(panel, blocks.begin, blocks.end - blocks.begin);
    // The next run arrives while this one is multiplied, a share of it with each tile.
    auto ahead = reinterpret_cast<uintptr_t>(RunOf(panel, blocks.end, 0).data);
    const int64_t next_rows = CeilDiv(kDepthAtOnce, b_.block_size) * b_.block_rows();
    const int64_t share = CeilDiv(next_rows, tiles.end - tiles.begin) * row_bytes;
    if (loops_.expand != nullptr) {
      loops_.expand(run, expanded);
      run.data = expanded;
    }
    const int64_t first_group = blocks.begin * b_.block_size / group_size_;
    for (int64_t tile = tiles.begin; tile < tiles.end; ++tile, totals += tile_rows_ * width_) {
      Fetch(ahead, share);
      ahead += static_cast<uintptr_t>(share);
      if (blocks.end == b_.blocks()) {
        for (int64_t row = tile * tile_rows_; row < std::min(p_.m, (tile + 1) * tile_rows_);
             ++row) {
          Fetch(reinterpret_cast<uintptr_t>(ResultAt(row, panel)), row_bytes);
        }
      }
      loops_.four_rows(run, GroupsOf(tile) + first_group, totals);
    }
  }

  RuntimeContext& rt_;
  const BlockMatrix& b_;
  const Product& p_;
  const BlockTiles& loops_;
  int64_t width_ = PanelWidth();
  int digits_;
  int64_t tile_rows_;  // Of the left factor.
  int64_t tiles_;
  int64_t panels_;
  int64_t group_size_;
  int64_t tile_groups_;
  Tensor storage_;
  ByteGroup* groups_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

bool MultiplyInIntegers(RuntimeContext& rt, const BlockMatrix& b, const Product& product,
                        Activations activations) {
  if (b.bits < 4) return false;
  const BlockTiles loops = BlockTilesFor(b.bits);
  if (loops.one_row == nullptr) return false;
  const int digits = activations == Activations::kBytes ? 1 : ByteGroup::kDigits;
  return BlockProduct(rt, b, product, loops, digits).Run();
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
