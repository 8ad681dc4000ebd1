// Convolution as a product of each panel of filters with blocks of pixels.
#include <algorithm>
#include <utility>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/gemm/bfloat16.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// A block's inputs and results should stay in the second-level cache, but it needs enough pixels to
// pay for fetching the weights.
constexpr int64_t kBlockFloats = 96 << 10;
constexpr int64_t kLeastPixels = 64;
constexpr int64_t kMostPixels = 512;

// Where the pixels that a block reads lie, in floats.
struct Source {
  const float* origin;
  IndexRange planes;  // The places of the kernel that are not skipped. The origin is at the first.
  int64_t row_step;   // Between positions.
  int64_t column_step;
  int64_t plane_place;  // Between places of the kernel.
  int64_t row_place;
  int64_t column_place;
};

// The pixels that some positions read along one axis, as bands of neighbours. A dilation that is
// wider than the block leaves a band for each place of the kernel, and otherwise there is one.
struct Bands {
  Bands(const Sweep& sweep, IndexRange positions)
      : first(sweep.origin + positions.begin * sweep.stride),
        dilation(std::min(sweep.dilation, sweep.Span(positions.size()))),
        count(dilation < sweep.dilation ? sweep.reach : 1),
        length(sweep.Span(positions.size()) + (count == 1 ? (sweep.reach - 1) * dilation : 0)) {}

  int64_t first;
  int64_t dilation;  // Once the bands lie side by side.
  int64_t count;
  int64_t length;
};

// The floats that so many channels take, once they are in the job's precision.
int64_t FloatsOf(const ConvolutionJob& job, int64_t channels) {
  return job.has_pairs ? PairCount(channels) : channels;
}

// Copies pixels of the image, through the leading activation and into the job's precision.
class PixelCopier {
 public:
  PixelCopier(RuntimeContext& rt, const ConvolutionJob& job, int64_t channels, int64_t length)
      : job_(job), channels_(channels), length_(length) {
    if (job.has_pairs && !job.before.is_identity())
      activated_ = rt.Allocate(kFloat, {length, channels});
  }

  // From pixel `first` on, with zeros where the row has none. Returns the end of the copy.
  float* CopyPadded(const float* row, int64_t first, float* to) {
    const int64_t size = FloatsOf(job_, channels_);
    const int64_t begin = std::clamp<int64_t>(-first, 0, length_);
    const int64_t end =
        row != nullptr ? std::clamp(job_.columns.input - first, begin, length_) : begin;
    std::fill_n(to, begin * size, 0.0F);
    if (begin != end) Copy(row + (first + begin) * channels_, end - begin, to + begin * size);
    return std::fill_n(to + end * size, (length_ - end) * size, 0.0F);
  }

 private:
  void Copy(const float* from, int64_t count, float* to) {
    if (!job_.before.is_identity()) {
      float* activated = job_.has_pairs ? activated_.MutableData<float>() : to;
      Activate(job_.before, from, activated, count * channels_);
      from = activated;
    }
    if (job_.has_pairs) {
      PairNeighbours(from, channels_, channels_, count, to);
    } else if (from != to) {
      std::copy_n(from, count * channels_, to);
    }
  }

  const ConvolutionJob& job_;
  int64_t channels_;
  int64_t length_;
  Tensor activated_;
};

// A block that reads padding, or needs an activation or rounding first, reads a copy in `buffer`.
Source SourceOf(RuntimeContext& rt, const ConvolutionJob& job, const ConvolutionBlock& block,
                int64_t channels, Tensor& buffer) {
  const IndexRange inside = job.planes.PlacesInside(block.plane);
  const IndexRange planes = job.has_finite_weights ? inside : IndexRange{0, job.planes.reach};
  const Bands rows(job.rows, block.rows);
  const Bands columns(job.columns, block.columns);
  const int64_t row_size = job.columns.input * channels;
  const int64_t plane_size = job.rows.input * row_size;
  const auto plane_at = [&](int64_t place) {
    const int64_t z =
        job.planes.origin + block.plane * job.planes.stride + place * job.planes.dilation;
    return job.x + (block.image * job.planes.input + z) * plane_size;
  };
  const bool reads_padding = inside.size() == 0 || inside.size() != planes.size() ||
                             job.rows.ReadsPadding(block.rows) ||
                             job.columns.ReadsPadding(block.columns);
  if (!reads_padding && job.before.is_identity() && !job.has_pairs) {
    return {.origin = plane_at(planes.begin) + rows.first * row_size + columns.first * channels,
            .planes = planes,
            .row_step = job.rows.stride * row_size,
            .column_step = job.columns.stride * channels,
            .plane_place = job.planes.dilation * plane_size,
            .row_place = job.rows.dilation * row_size,
            .column_place = job.columns.dilation * channels};
  }
  const int64_t pixel_size = FloatsOf(job, channels);
  const int64_t copied_row = columns.count * columns.length * pixel_size;
  buffer = rt.Allocate(kFloat,
                       {std::max<int64_t>(planes.size(), 1), rows.count, rows.length, copied_row});
  PixelCopier copier(rt, job, channels, columns.length);
  auto* to = buffer.MutableData<float>();
  for (int64_t place = planes.begin; place < planes.end; ++place) {
    const int64_t height = place >= inside.begin && place < inside.end ? job.rows.input : 0;
    for (int64_t i = 0; i < rows.count * rows.length; ++i) {
      const int64_t y = rows.first + i / rows.length * job.rows.dilation + i % rows.length;
      const float* row = y >= 0 && y < height ? plane_at(place) + y * row_size : nullptr;
      for (int64_t j = 0; j < columns.count; ++j) {
        to = copier.CopyPadded(row, columns.first + j * job.columns.dilation, to);
      }
    }
  }
  return {.origin = buffer.Data<float>(),
          .planes = planes,
          .row_step = job.rows.stride * copied_row,
          .column_step = job.columns.stride * pixel_size,
          .plane_place = rows.count * rows.length * copied_row,
          .row_place = rows.dilation * copied_row,
          .column_place = columns.dilation * pixel_size};
}

// One phase of each axis.
struct PhaseIndex {
  int64_t plane;
  int64_t row;
  int64_t column;
};

// The pixels of a block that have a result in one phase.
struct PixelList {
  PixelList(const ConvolutionJob& job, const ConvolutionBlock& block, const Source& source,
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
  RunList(const Filters& filters, const PhaseIndex& phase, const Source& source,
          int64_t tap_depth) {
    const std::vector<Tap>& rows = filters.row_phases[phase.row];
    const std::vector<Tap>& columns = filters.column_phases[phase.column];
    const bool are_joined = !columns.empty() && source.column_place == tap_depth &&
                            columns.back().place - columns.front().place + 1 == std::ssize(columns);
    length = tap_depth * (are_joined ? std::ssize(columns) : 1);
    const int64_t plane_taps = std::ssize(rows) * std::ssize(columns);
    for (const Tap& plane : filters.plane_phases[phase.plane]) {
      taps += plane_taps;
      if (plane.place < source.planes.begin) skipped_taps += plane_taps;
      if (plane.place < source.planes.begin || plane.place >= source.planes.end) continue;
      const int64_t first = (plane.place - source.planes.begin) * source.plane_place;
      for (const Tap& row : rows) {
        for (const Tap& column : columns) {
          starts.push_back(first + row.place * source.row_place +
                           column.place * source.column_place);
          if (are_joined) break;
        }
      }
    }
  }

  Shape starts;
  int64_t length;
  int64_t taps = 0;          // All of the phase.
  int64_t skipped_taps = 0;  // Before the first run.
};

// Returns how many taps the phase has. `first_tap` counts those of the phases before it.
int64_t ConvolvePhase(const Filters& filters, const ConvolutionJob& job,
                      const ConvolutionBlock& block, const Source& source, const PhaseIndex& phase,
                      int64_t first_tap) {
  const int64_t tap_depth = FloatsOf(job, filters.group_inputs);
  const PixelList pixels(job, block, source, phase, filters.outputs);
  const RunList runs(filters, phase, source, tap_depth);
  for (int64_t index = block.panels.begin; index < block.panels.end; ++index) {
    const Panel& panel = filters.panels[index];
    const int64_t weights =
        panel.first_column * filters.taps + (first_tap + runs.skipped_taps) * panel.width;
    Multiply(
        PanelProduct{.x = source.origin + FloatsOf(job, panel.first_input),
                     .x_offsets = {pixels.x_offsets, pixels.count},
                     .runs = runs.starts,
                     .run_length = runs.length,
                     .weights = job.weights + weights * tap_depth,
                     .width = panel.width,
                     .channels = panel.channels,
                     .bias = filters.BiasOf(panel),
                     .addend = job.addend != nullptr ? job.addend + panel.first_output : nullptr,
                     .y = job.y + panel.first_output,
                     .y_offsets = pixels.y_offsets,
                     .clamp = job.after.kind == Activation::kClamp ? job.after : Activation(),
                     .has_pairs = job.has_pairs});
  }
  return runs.taps;
}

// How many parts each dimension of the work has.
struct Split {
  Split(const Filters& filters, const ConvolutionJob& job, int64_t threads) {
    const int64_t floats = filters.inputs * job.rows.stride * job.columns.stride +
                           filters.outputs * job.rows.phases * job.columns.phases;
    const int64_t most = std::clamp(kBlockFloats / floats, kLeastPixels, kMostPixels);
    const int64_t height = job.rows.positions;
    const int64_t width = job.columns.positions;
    // A block of one long row would copy each pixel for each row of the kernel.
    columns = CeilDiv(width, height >= 4 && width > most / 2 ? most / 4 : most);
    rows = CeilDiv(height, most / CeilDiv(width, columns));

    constexpr double kLeastCost = 3e5;
    const double pixels = static_cast<double>(job.batch * job.planes.positions * height * width);
    const auto weights = static_cast<double>(filters.weight_count());
    threads = static_cast<int64_t>(
        std::clamp((pixels + 8) * weights / kLeastCost, 1.0, static_cast<double>(threads)));
    is_parallel = threads > 1;
    if (Count(job) >= 8 * threads || !is_parallel) return;
    // Threads that split the panels all read the image; those that split that, all the weights.
    const int64_t panel_count = std::ssize(filters.panels);
    if (weights > pixels * static_cast<double>(filters.inputs) && panel_count >= threads &&
        (panel_count % threads == 0 || panel_count >= 4 * threads || pixels < 16)) {
      panels = threads;
    }
    while (Count(job) % threads != 0 && (height >= 12 ? rows < height : columns < width)) {
      ++(height >= 12 ? rows : columns);
    }
  }

  int64_t Count(const ConvolutionJob& job) const {
    return job.batch * job.planes.positions * rows * columns * panels;
  }

  int64_t rows;
  int64_t columns;
  int64_t panels = 1;
  bool is_parallel;
};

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
  const Source source = SourceOf(rt, job, block, filters.inputs, buffer);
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
  const Split split(filters, job, rt.num_threads());
  const auto run = [&](int64_t task, int /*thread*/) {
    const int64_t area = task / split.panels;
    const int64_t plane = area / split.columns / split.rows;
    ConvolveBlock(
        rt, filters, job,
        {.image = plane / job.planes.positions,
         .plane = plane % job.planes.positions,
         .rows = PartOf(job.rows.positions, split.rows, area / split.columns % split.rows),
         .columns = PartOf(job.columns.positions, split.columns, area % split.columns),
         .panels = PartOf(std::ssize(filters.panels), split.panels, task % split.panels)});
  };
  if (split.is_parallel) return rt.ParallelTasks(split.Count(job), run);
  for (int64_t task = 0; task < split.Count(job); ++task) {
    rt.ThrowIfCancelled();
    run(task, 0);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
