#include "onnxlight/cpu/convolution/winograd_plan.h"

#include <algorithm>

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

int64_t SlicesOfPlane(const Filters& filters, const TileForm& form) {
  return filters.kernel[1] / form.row_taps() * CeilDiv(filters.kernel[2], form.column_taps);
}

}  // namespace

AxisTiles::AxisTiles(const Sweep& sweep, int64_t tile_side)
    : results(sweep.positions),
      side(tile_side),
      step(side == 1 ? 1 : sweep.dilation),
      span(side * step),
      count(results / span * step + std::min(results % span, step)) {}

IndexRange AxisTiles::Results(int64_t tile) const {
  const int64_t first = step == 1 ? tile * span : tile / step * span + tile % step;
  return {first, std::min(first + span - step + 1, results)};
}

TileForm WinogradPlan::FormOf(const Filters& filters) {
  if (filters.kernel[1] == 3 && filters.kernel[2] == 3 && filters.steps_by_one[1]) return {};
  TileForm best{false, 3};
  for (const TileForm form : {TileForm{false, 4}, TileForm{false, 5}}) {
    const int64_t cost = SlicesOfPlane(filters, form) * best.columns();
    if (cost < SlicesOfPlane(filters, best) * form.columns()) best = form;
  }
  return best;
}

bool WinogradPlan::MayKeepWeights(const Filters& filters) {
  // Small filters belong to early layers, whose large images reuse them most.
  constexpr int64_t kMostOfSquares = 128 * 256;
  constexpr int64_t kMostOfLines = 64 * 128;
  if (filters.groups() > 1) return false;
  const TileForm form = FormOf(filters);
  const int64_t slices = filters.kernel[0] * SlicesOfPlane(filters, form);
  return filters.inputs * filters.outputs <=
         (form.is_square ? kMostOfSquares : kMostOfLines) / slices;
}

WinogradPlan::WinogradPlan(const Filters& of, const ConvolutionJob& job, bool keeps)
    : filters(of),
      keeps_weights(keeps),
      form(FormOf(filters)),
      segments(CeilDiv(filters.kernel[2], form.column_taps)),
      slices(SlicesOfPlane(filters, form)),
      depth(filters.kernel[0] * slices * filters.group_inputs),
      widest(std::ranges::max(filters.panels, {}, &Panel::width).width),
      rows(job.rows, form.rows()),
      columns(job.columns, form.columns()),
      tiles(job.batch * job.planes.positions * rows.count * columns.count) {
  // With kept weights, the transformed tiles of a task should stay in the second-level cache.
  // Otherwise it needs enough of them to pay for transforming the weights.
  constexpr int64_t kCachedFloats = 80 << 10;
  constexpr int64_t kLeastTiles = 24;
  constexpr int64_t kPayingSquares = 54;
  constexpr int64_t kPayingLines = 120;
  constexpr int64_t kMostFloats = 1 << 20;
  const int64_t tile_floats = form.points() * (depth + widest);
  const int64_t paying = form.is_square ? kPayingSquares : kPayingLines;
  most_tiles = keeps_weights ? std::max(kCachedFloats / tile_floats, kLeastTiles) : paying;
  most_tiles = std::min(most_tiles, kMostFloats / tile_floats);
}

double WinogradPlan::Cost() const {
  // For each point, as measured.
  constexpr double kOfPixel = 12;
  constexpr double kOfResult = 10;
  constexpr double kOfWeight = 5;
  const auto inputs = static_cast<double>(depth);
  const auto outputs = static_cast<double>(filters.bias.size());
  const auto groups = static_cast<double>(filters.groups());
  const double of_tile = inputs * outputs + kOfPixel * inputs * groups + kOfResult * outputs;
  // Kept weights cost about as much to fetch, where few tiles share them.
  const int64_t transforms = keeps_weights ? 1 : CeilDiv(tiles, std::max<int64_t>(most_tiles, 1));
  const double of_weights = static_cast<double>(transforms) * kOfWeight * inputs * outputs;
  return form.points() * (static_cast<double>(tiles) * of_tile + of_weights);
}

std::vector<SumPiece> WinogradPlan::Pieces() const {
  // The weights of a piece are written at all points, and then read from the second-level cache.
  constexpr int64_t kPieceFloats = 112 << 10;
  constexpr int64_t kMostDepth = 256;
  constexpr int64_t kUnit = 16;
  const int64_t most =
      keeps_weights ? kMostDepth : std::min(kMostDepth, kPieceFloats / form.points() / widest);
  const int64_t channels = filters.group_inputs;
  const int64_t units = channels / kUnit;
  const int64_t channel_parts = CeilDiv(units, std::max<int64_t>(most / kUnit, 1));
  const int64_t slice_parts = CeilDiv(slices, std::max<int64_t>(most / channels, 1));
  std::vector<SumPiece> pieces;
  for (int64_t tap = 0; tap < filters.kernel[0]; ++tap) {
    for (int64_t i = 0; i < slice_parts; ++i) {
      for (int64_t j = 0; j < channel_parts; ++j) {
        const auto [begin, end] = PartOf(units, channel_parts, j);
        pieces.push_back({tap,
                          PartOf(slices, slice_parts, i),
                          {begin * kUnit, end == units ? channels : end * kUnit}});
      }
    }
  }
  return pieces;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
