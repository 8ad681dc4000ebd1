#include "onnxlight/cpu/convolution/integer_windows.h"

#include <algorithm>
#include <array>

#include "onnxlight/cpu/gemm/integer_gemm.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// A block reads all weights once, so it should be large; and its pixels once for each panel, so
// they should stay in the second-level cache.
constexpr int64_t kLeastWindows = 48;
constexpr int64_t kMostWindows = 384;
constexpr int64_t kBytesOfWindows = 256 << 10;

struct WindowProduct {
  void Multiply(RuntimeContext& rt, const CodeBlock& block, IndexRange panels) const {
    const IntegerLayout& layout = *filters.shape.layout;
    const IntegerShape& shape = filters.shape;
    const int64_t slack = (shape.padded_run() - shape.run_length) * layout.left_size;
    const StagedCodes staged(rt, images, block, {layout.left_size, layout.left_flip, slack});

    std::array<const uint8_t*, kMostWindows + IntegerRows::kSpareRows> starts;
    std::array<uint32_t, kMostWindows + IntegerRows::kSpareRows> sums;
    auto* start = starts.data();
    for (int64_t i = 0; i < block.rows.size(); ++i) {
      const uint8_t* line = staged.first + i * staged.rows.position;
      for (int64_t j = 0; j < block.columns.size(); ++j) {
        *start++ = line + j * staged.columns.position;
      }
    }
    std::fill_n(start, IntegerRows::kSpareRows, staged.first);
    const int64_t run_steps = shape.padded_run() / layout.step;
    const int64_t step_size = int64_t{layout.step} * layout.left_size;
    Tensor room = rt.Allocate(kUint8, {shape.runs * run_steps, sizeof(intptr_t)});
    auto* const steps = static_cast<intptr_t*>(room.mutable_bytes());
    intptr_t* step = steps;
    for (int64_t i = 0; i < images.rows.reach; ++i) {
      for (int64_t j = 0; j < shape.runs / images.rows.reach; ++j) {
        const int64_t run = i * staged.rows.tap + j * staged.columns.tap;
        for (int64_t k = 0; k < run_steps; ++k)
          *step++ = static_cast<intptr_t>(run + k * step_size);
      }
    }
    const IntegerRows rows{.starts = starts.data(),
                           .count = block.size(),
                           .steps = {steps, step},
                           .group_step = images.channels / shape.groups * layout.left_size,
                           .zero = staged.zero,
                           .first = block.first_position,
                           .sums = sums.data()};
    MultiplyIntegers(rows, filters, zeros, panels, result);
  }

  const CodeImages& images;
  const PackedIntegers& filters;
  const int32_t* zeros;
  const IntegerResult& result;
};

}  // namespace

void MultiplyWindows(RuntimeContext& rt, CodeImages images, const PackedIntegers& filters,
                     const Tensor& zeros, const IntegerResult& result) {
  const int64_t positions = images.positions();
  if (positions == 0) return;
  if (images.rows.is_pointwise() && images.columns.is_pointwise()) {
    images.batch = 1;
    images.rows = {};
    images.columns = {.input = positions, .output = positions, .positions = positions};
  }
  const IntegerLayout& layout = *filters.shape.layout;
  const IntegerShape& shape = filters.shape;
  const int64_t panels = shape.groups * shape.panels();
  const int64_t size = std::clamp(kBytesOfWindows / (images.channels * layout.left_size),
                                  kLeastWindows, kMostWindows);
  // In about the cycles that it takes. The weights count as four more rows, for fetching them.
  const double cost = static_cast<double>(positions + 4) * static_cast<double>(result.columns) *
                      static_cast<double>(shape.padded_depth() + 16) * layout.left_size / 64;
  constexpr double kLeastSharedCost = 12000;
  const int64_t threads = cost < kLeastSharedCost ? 1 : rt.num_threads();

  // Threads that split the panels read different weights; those that split the positions keep
  // their pixels in their own caches. What is larger is split.
  const bool has_more_weights =
      result.columns * shape.padded_depth() > positions * (images.channels + result.columns);
  const bool splits_evenly = panels % threads == 0 || panels >= 4 * threads || positions < 24;
  const int64_t parts = has_more_weights && splits_evenly ? std::min(threads, panels) : 1;
  const CodeBlocks blocks(images, size, parts > 1 ? 1 : threads);
  const WindowProduct product{images, filters, zeros.empty() ? nullptr : zeros.Data<int32_t>(),
                              result};
  // More tasks than threads even out the load, and let a cancellation through.
  constexpr double kMostTaskCost = 2e6;
  const int64_t count = blocks.count() * parts;
  const auto rounds =
      static_cast<int64_t>(std::min(1 + cost / kMostTaskCost / static_cast<double>(threads), 1e6));
  const int64_t tasks = std::min(count, threads * rounds);
  rt.ParallelTasks(tasks, [&](int64_t task, int /*thread*/) {
    const IndexRange items = PartOf(count, tasks, task);
    for (int64_t i = items.begin; i < items.end; ++i) {
      product.Multiply(rt, blocks[i % blocks.count()], PartOf(panels, parts, i / blocks.count()));
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
