// Convolution as a product of each panel of filters with blocks of pixels.
#include <algorithm>
#include <utility>
#include <vector>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/block_source.h"
#include "onnxlight/cpu/convolution/panel_product.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// A block's inputs and results should stay in the second-level cache, but it needs enough pixels to
// pay for fetching the weights.
constexpr int64_t kBlockFloats = 96 << 10;
constexpr int64_t kLeastPixels = 64;
constexpr int64_t kMostPixels = 512;

// One phase of each axis.
struct PhaseIndex {
  int64_t plane;
  int64_t row;
  int64_t column;
};

// The pixels of a block that have a result in one phase.
struct PixelList {
  PixelList(const ConvolutionJob& job, const ConvolutionBlock& block, const BlockSource& source,
            const PhaseIndex& phase, int64_t outputs) {
    if (job.planes.Writing({block.plane, block.plane + 1}, phase.plane).size() <= 0) return;
    const int64_t plane =
        block.image * job.planes.output + job.planes.Pixel(block.plane, phase.plane);
    const IndexRange rows = job.rows.Writing(block.rows, phase.row);
    const IndexRange columns = job.columns.Writing(block.columns, phase.column);
    const int64_t step = block.column_step;
    const int64_t x_step = step * source.column_step;
    const int64_t y_step = step * job.columns.phases * outputs;
    size_t next = 0;
    for (int64_t i = rows.begin; i < rows.end; i += block.row_step) {
      const int64_t row = plane * job.rows.output + job.rows.Pixel(i, phase.row);
      int64_t x = (i - block.rows.begin) * source.row_step +
                  (columns.begin - block.columns.begin) * source.column_step;
      int64_t y =
          (row * job.columns.output + job.columns.Pixel(columns.begin, phase.column)) * outputs;
      for (int64_t j = columns.begin; j < columns.end;
           j += step, ++next, x += x_step, y += y_step) {
        x_offsets[next] = x;
        y_offsets[next] = y;
      }
    }
    count = next;
  }

  size_t count = 0;
  int64_t x_offsets[kMostPixels];
  int64_t y_offsets[kMostPixels];
};

// Where the taps of a phase read. Those of a row make one run if their inputs follow each other.
struct RunList {
  // Runs whose weights follow each other, since no tap between them is skipped.
  struct Stretch {
    int64_t first_tap;
    int64_t end_tap;
    int64_t end_run;
  };

  RunList(const Filters& filters, const PhaseIndex& phase, const BlockSource& source,
          int64_t tap_depth) {
    const std::vector<Tap>& all_columns = filters.column_phases[phase.column];
    const auto is_read = [&](const Tap& tap) { return source.columns.Has(tap); };
    const auto first = std::ranges::find_if(all_columns, is_read);
    const std::span<const Tap> columns(first, std::find_if_not(first, all_columns.end(), is_read));
    const bool are_joined = !columns.empty() && source.columns.step == tap_depth &&
                            columns.back().place - columns.front().place + 1 == std::ssize(columns);
    length = tap_depth * (are_joined ? std::ssize(columns) : 1);
    for (const Tap& plane : filters.plane_phases[phase.plane]) {
      for (const Tap& row : filters.row_phases[phase.row]) {
        const int64_t first_tap = taps + (first - all_columns.begin());
        taps += std::ssize(all_columns);
        if (!source.planes.Has(plane) || !source.rows.Has(row) || columns.empty()) continue;
        const int64_t offset = source.planes.OffsetOf(plane) + source.rows.OffsetOf(row);
        for (const Tap& column : are_joined ? columns.first(1) : columns) {
          starts.push_back(offset + source.columns.OffsetOf(column));
        }
        Extend({first_tap, first_tap + std::ssize(columns), starts.rank()});
      }
    }
    if (stretches.empty()) stretches.push_back({});  // The results still get their bias.
  }

  void Extend(const Stretch& next) {
    if (stretches.empty() || stretches.back().end_tap != next.first_tap)
      return stretches.push_back(next);
    stretches.back() = {stretches.back().first_tap, next.end_tap, next.end_run};
  }

  Shape starts;
  std::vector<Stretch> stretches;
  int64_t length;
  int64_t taps = 0;  // All of the phase.
};

// Returns how many taps the phase has. `first_tap` counts those of the phases before it.
int64_t ConvolvePhase(const Filters& filters, const ConvolutionJob& job,
                      const ConvolutionBlock& block, const BlockSource& source,
                      const PhaseIndex& phase, int64_t first_tap) {
  const int64_t tap_depth = FloatsOf(job, filters.group_inputs);
  const PixelList pixels(job, block, source, phase, filters.outputs);
  const RunList runs(filters, phase, source, tap_depth);
  const std::span<const int64_t> starts = runs.starts;
  for (int64_t index = block.panels.begin; index < block.panels.end; ++index) {
    const Panel& panel = filters.panels[index];
    PanelProduct product{
        .x = source.origin + FloatsOf(job, panel.first_input),
        .x_offsets = {pixels.x_offsets, pixels.count},
        .run_length = runs.length,
        .width = panel.width,
        .channels = panel.channels,
        .bias = filters.BiasOf(panel),
        .addend = job.addend != nullptr ? job.addend + panel.first_output : nullptr,
        .y = job.y + panel.first_output,
        .y_offsets = pixels.y_offsets,
        .has_pairs = job.has_pairs};
    int64_t first_run = 0;
    for (const RunList::Stretch& stretch : runs.stretches) {
      const int64_t rows =
          panel.first_column * filters.taps + (first_tap + stretch.first_tap) * panel.width;
      product.weights = job.weights + rows * tap_depth;
      product.runs = starts.subspan(first_run, stretch.end_run - first_run);
      if (&stretch == &runs.stretches.back() && job.after.kind == Activation::kClamp)
        product.clamp = job.after;
      Multiply(product);
      first_run = stretch.end_run;
      product.bias = nullptr;
      product.addend = product.y;
    }
  }
  return runs.taps;
}

// How many parts each dimension of the work has, for an area of so many positions in each plane.
struct Split {
  Split(const Filters& filters, const ConvolutionJob& job, int64_t height, int64_t width,
        int64_t most_threads) {
    CutIntoBlocks(filters, job, height, width);
    const double pixels = static_cast<double>(job.batch * job.planes.positions * height * width);
    const int64_t threads = ThreadsWorthWaking(filters, pixels, most_threads);
    is_parallel = threads > 1;
    // With this many, it matters little that some threads get one more than others.
    constexpr int64_t kPlentyForEachThread = 8;
    if (!is_parallel || Count(job) >= kPlentyForEachThread * threads) return;
    if (PaysToSplitPanels(filters, pixels, threads)) panels = threads;
    EvenOut(job, height, width, threads);
  }

  void CutIntoBlocks(const Filters& filters, const ConvolutionJob& job, int64_t height,
                     int64_t width) {
    const int64_t pixel_floats = filters.inputs * job.rows.stride * job.columns.stride +
                                 filters.outputs * job.rows.phases * job.columns.phases;
    const int64_t most_pixels = std::clamp(kBlockFloats / pixel_floats, kLeastPixels, kMostPixels);
    // A block of one long row would copy each pixel for each row of the kernel.
    constexpr int64_t kWantedRows = 4;
    const bool would_have_one_row = height >= kWantedRows && width > most_pixels / 2;
    columns = CeilDiv(width, would_have_one_row ? most_pixels / kWantedRows : most_pixels);
    rows = CeilDiv(height, most_pixels / CeilDiv(width, columns));
  }

  static int64_t ThreadsWorthWaking(const Filters& filters, double pixels, int64_t most_threads) {
    // Fewer multiply-adds than these are done sooner than they are handed to a thread.
    constexpr double kLeastCost = 3e5;
    // Reading the weights once is counted as the products of this many more pixels.
    constexpr double kPixelsForReading = 8;
    const double cost = (pixels + kPixelsForReading) * static_cast<double>(filters.weight_count());
    return static_cast<int64_t>(
        std::clamp(cost / kLeastCost, 1.0, static_cast<double>(most_threads)));
  }

  // Threads that split the panels all read the image; those that split that, all the weights.
  static bool PaysToSplitPanels(const Filters& filters, double pixels, int64_t threads) {
    // From here on, one more panel is at most a quarter of a thread's work.
    constexpr int64_t kManyForEachThread = 4;
    // A smaller image cannot be split well either, so uneven shares of the panels are no loss.
    constexpr double kLeastPixelsToSplit = 16;
    const int64_t count = std::ssize(filters.panels);
    const double image_floats = pixels * static_cast<double>(filters.inputs);
    if (static_cast<double>(filters.weight_count()) <= image_floats || count < threads)
      return false;
    const bool is_fair = count % threads == 0 || count >= kManyForEachThread * threads;
    return is_fair || pixels < kLeastPixelsToSplit;
  }

  // Makes more parts until each thread gets as many as the others.
  void EvenOut(const ConvolutionJob& job, int64_t height, int64_t width, int64_t threads) {
    // The parts of a lower image would differ too much, since each has whole rows.
    constexpr int64_t kLeastHeightToCut = 12;
    const bool cuts_rows = height >= kLeastHeightToCut;
    int64_t& parts = cuts_rows ? rows : columns;
    const int64_t most_parts = cuts_rows ? height : width;
    while (Count(job) % threads != 0 && parts < most_parts) ++parts;
  }

  int64_t Count(const ConvolutionJob& job) const {
    return job.batch * job.planes.positions * rows * columns * panels;
  }

  int64_t rows = 1;
  int64_t columns = 1;
  int64_t panels = 1;
  bool is_parallel = false;
};

void ConvolveArea(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job,
                  IndexRange rows, IndexRange columns) {
  const Split split(filters, job, rows.size(), columns.size(), rt.num_threads());
  const auto part_of = [](IndexRange whole, int64_t parts, int64_t index) {
    const auto [begin, end] = PartOf(whole.size(), parts, index);
    return IndexRange{whole.begin + begin, whole.begin + end};
  };
  const auto run = [&](int64_t task, int /*thread*/) {
    const int64_t area = task / split.panels;
    const int64_t plane = area / split.columns / split.rows;
    ConvolveBlock(
        rt, filters, job,
        {.image = plane / job.planes.positions,
         .plane = plane % job.planes.positions,
         .rows = part_of(rows, split.rows, area / split.columns % split.rows),
         .columns = part_of(columns, split.columns, area % split.columns),
         .panels = PartOf(std::ssize(filters.panels), split.panels, task % split.panels)});
  };
  if (split.is_parallel) return rt.ParallelTasks(split.Count(job), run);
  for (int64_t task = 0; task < split.Count(job); ++task) {
    rt.ThrowIfCancelled();
    run(task, 0);
  }
}

// Where a dilation is a good part of the image, many taps meet padding. So the positions are cut
// where a tap enters or leaves the image, and no block has to multiply it.
std::vector<IndexRange> StripesOf(const Sweep& sweep, bool may_skip_padding) {
  // Narrower stripes have too few pixels to pay for fetching the weights.
  constexpr int64_t kLeastWidth = 4;
  constexpr int64_t kMostStripes = 10;
  const int64_t width = sweep.dilation / sweep.stride;
  if (!may_skip_padding || width < kLeastWidth || width * kMostStripes < sweep.positions) {
    return {{0, sweep.positions}};
  }
  std::vector<IndexRange> stripes;
  for (int64_t begin = 0; begin < sweep.positions; begin = stripes.back().end) {
    const IndexRange places = sweep.PlacesInside(begin);
    const auto reads_alike = [&](int64_t position) {
      const IndexRange others = sweep.PlacesInside(position);
      return others.begin == places.begin && others.end == places.end;
    };
    int64_t end = std::min(begin + kLeastWidth, sweep.positions);
    while (end < sweep.positions && reads_alike(end)) ++end;
    stripes.push_back({begin, end});
  }
  return stripes;
}

}  // namespace

void ActivateBlock(const Filters& filters, const ConvolutionJob& job,
                   const ConvolutionBlock& block) {
  const IndexRange planes = job.planes.Written({block.plane, block.plane + 1});
  const IndexRange rows = job.rows.Written(block.rows);
  const IndexRange columns = job.columns.Written(block.columns);
  const int64_t first = filters.panels[block.panels.begin].first_output;
  const Panel& last = filters.panels[block.panels.end - 1];
  const int64_t channels = last.first_output + last.channels - first;
  const int64_t stride = block.column_step * filters.outputs;
  for (int64_t z = planes.begin; z < planes.end; ++z) {
    for (int64_t i = rows.begin; i < rows.end; i += block.row_step) {
      const int64_t row = (block.image * job.planes.output + z) * job.rows.output + i;
      float* y = job.y + (row * job.columns.output + columns.begin) * filters.outputs + first;
      if (channels == stride) {
        Activate(job.after, y, y, columns.size() * channels);
      } else {
        Activate(job.after, y, y, channels, CeilDiv(columns.size(), block.column_step), stride);
      }
    }
  }
}

void ConvolveBlock(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job,
                   const ConvolutionBlock& block) {
  Tensor buffer;
  const BlockSource source = SourceOf(rt, job, block, filters.inputs, buffer);
  int64_t first_tap = 0;
  for (int64_t plane = 0; plane < job.planes.phases; ++plane) {
    for (int64_t row = 0; row < job.rows.phases; ++row) {
      for (int64_t column = 0; column < job.columns.phases; ++column) {
        first_tap += ConvolvePhase(filters, job, block, source, {plane, row, column}, first_tap);
      }
    }
  }
  if (job.after.kind != Activation::kClamp) ActivateBlock(filters, job, block);
}

void ConvolveDirectly(RuntimeContext& rt, const Filters& filters, ConvolutionJob job) {
  if (job.planes.is_pointwise() && job.rows.is_pointwise() && job.columns.is_pointwise()) {
    const int64_t pixels =
        std::exchange(job.batch, 1) * job.planes.input * job.rows.input * job.columns.input;
    job.planes = {};
    job.rows = {};
    job.columns = {.input = pixels, .output = pixels, .positions = pixels};
  }
  const std::vector<IndexRange> column_stripes = StripesOf(job.columns, job.has_finite_weights);
  for (const IndexRange rows : StripesOf(job.rows, job.has_finite_weights)) {
    for (const IndexRange columns : column_stripes) ConvolveArea(rt, filters, job, rows, columns);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
