// How Winograd's method cuts up a convolution: its results into tiles, and its sums into pieces.
#pragma once

#include <vector>

#include "onnxlight/cpu/convolution/filters.h"
#include "onnxlight/cpu/convolution/winograd_transforms.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The terms that one product adds: some channels of some slices, of one plane of the kernel.
struct SumPiece {
  int64_t depth() const { return slices.size() * channels.size(); }

  int64_t plane_tap;
  onnx_kernels::IndexRange slices;
  onnx_kernels::IndexRange channels;
};

// The results of a tile lie a dilation apart, so that they share their pixels.
struct AxisTiles {
  AxisTiles(const Sweep& sweep, int64_t tile_side);

  // From the first result of a tile, to past its last.
  onnx_kernels::IndexRange Results(int64_t tile) const;
  // How many results that range has.
  int64_t CountOf(onnx_kernels::IndexRange range) const {
    return range.size() > span - step ? side : onnx_kernels::CeilDiv(range.size(), step);
  }

  int64_t results;
  int64_t side;
  int64_t step;  // Between the results of a tile.
  int64_t span;
  int64_t count;
};

struct WinogradPlan {
  static TileForm FormOf(const Filters& filters);
  // Whether the transformed weights are small enough to keep.
  static bool MayKeepWeights(const Filters& filters);
  // An odd number of cache lines, which spreads the points over the sets of the cache.
  static int64_t Spread(int64_t floats) { return (onnx_kernels::CeilDiv(floats, 16) | 1) * 16; }

  WinogradPlan(const Filters& of, const ConvolutionJob& job, bool keeps);

  // In the time of a multiplication, as filters.weight_count() is for a pixel done directly.
  double Cost() const;
  std::vector<SumPiece> Pieces() const;

  const Filters& filters;
  bool keeps_weights;
  TileForm form;
  int64_t segments;  // The slices of a row of the kernel.
  int64_t slices;    // Those of a plane.
  int64_t depth;     // Of all pieces.
  int64_t widest;    // Of the panels.
  AxisTiles rows;
  AxisTiles columns;
  int64_t tiles;
  int64_t most_tiles;  // Of one task.
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
