// Convolution as a product of each panel of filters with blocks of pixels.
#include <algorithm>
#include <utility>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/panel_product.h"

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
  int64_t row_step;  // Between positions.
  int64_t column_step;
  int64_t row_place;  // Between places of the kernel.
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

// Copies `length` pixels of a row from pixel `first` on, with zeros where the row has none.
float* CopyPadded(const ConvolutionJob& job, const float* row, int64_t first, int64_t length,
                  int64_t channels, float* to) {
  const int64_t begin = std::clamp<int64_t>(-first, 0, length);
  const int64_t end = row != nullptr ? std::clamp(job.columns.input - first, begin, length) : begin;
  std::fill_n(to, begin * channels, 0.0F);
  if (begin != end) {
    const float* from = row + (first + begin) * channels;
    if (job.before.is_identity()) {
      std::copy_n(from, (end - begin) * channels, to + begin * channels);
    } else {
      Activate(job.before, from, to + begin * channels, (end - begin) * channels);
    }
  }
  return std::fill_n(to + end * channels, (length - end) * channels, 0.0F);
}

// A block that reads padding, or needs an activation first, reads a copy in `buffer`.
Source SourceOf(RuntimeContext& rt, const ConvolutionJob& job, const ConvolutionBlock& block,
                int64_t channels, Tensor& buffer) {
  const Bands rows(job.rows, block.rows);
  const Bands columns(job.columns, block.columns);
  const int64_t row_size = job.columns.input * channels;
  const float* image = job.x + block.image * job.rows.input * row_size;
  if (job.before.is_identity() && !job.rows.ReadsPadding(block.rows) &&
      !job.columns.ReadsPadding(block.columns)) {
    return {image + rows.first * row_size + columns.first * channels, job.rows.stride * row_size,
            job.columns.stride * channels, job.rows.dilation * row_size,
            job.columns.dilation * channels};
  }
  const int64_t copied_row = columns.count * columns.length * channels;
  buffer = rt.Allocate(kFloat, {rows.count, rows.length, copied_row});
  auto* to = buffer.MutableData<float>();
  for (int64_t band = 0; band < rows.count; ++band) {
    for (int64_t i = 0; i < rows.length; ++i) {
      const int64_t y = rows.first + band * job.rows.dilation + i;
      const float* row = y >= 0 && y < job.rows.input ? image + y * row_size : nullptr;
      for (int64_t j = 0; j < columns.count; ++j) {
        to = CopyPadded(job, row, columns.first + j * job.columns.dilation, columns.length,
                        channels, to);
      }
    }
  }
  return {buffer.Data<float>(), job.rows.stride * copied_row, job.columns.stride * channels,
          rows.dilation * copied_row, columns.dilation * channels};
}

// The pixels of the result that some positions write, in all phases.
IndexRange Written(const Sweep& sweep, IndexRange positions) {
  return {std::max<int64_t>(positions.begin * sweep.phases + sweep.shift, 0),
          std::min(positions.end * sweep.phases + sweep.shift, sweep.output)};
}

// The pixels of a block that have a result in one phase.
struct PixelList {
  PixelList(const ConvolutionJob& job, const ConvolutionBlock& block, const Source& source,
            int64_t row_phase, int64_t column_phase, int64_t outputs) {
    const auto inside = [](const Sweep& sweep, IndexRange range, int64_t phase) {
      if (range.begin * sweep.phases + sweep.shift + phase < 0) ++range.begin;
      if ((range.end - 1) * sweep.phases + sweep.shift + phase >= sweep.output) --range.end;
      return range;
    };
    const IndexRange rows = inside(job.rows, block.rows, row_phase);
    const IndexRange columns = inside(job.columns, block.columns, column_phase);
    const int64_t x_step = source.column_step;
    const int64_t y_step = job.columns.phases * outputs;
    size_t next = 0;
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      const int64_t row =
          block.image * job.rows.output + i * job.rows.phases + job.rows.shift + row_phase;
      int64_t x =
          (i - block.rows.begin) * source.row_step + (columns.begin - block.columns.begin) * x_step;
      int64_t y = (row * job.columns.output + job.columns.shift + column_phase) * outputs +
                  columns.begin * y_step;
      for (int64_t j = columns.begin; j < columns.end; ++j, ++next, x += x_step, y += y_step) {
        x_offsets[next] = x;
        y_offsets[next] = y;
      }
    }
    count = next;
  }

  size_t count;
  int64_t x_offsets[kMostPixels];
  int64_t y_offsets[kMostPixels];
};

// Lists where the taps of a phase read, and returns how many floats each entry stands for. The taps
// of a row make one run if their inputs follow each other.
int64_t ListRuns(const std::vector<Tap>& rows, const std::vector<Tap>& columns,
                 const Source& source, int64_t group_inputs, Shape& runs) {
  const bool are_joined = !columns.empty() && source.column_place == group_inputs &&
                          columns.back().place - columns.front().place + 1 == std::ssize(columns);
  for (const Tap& row : rows) {
    for (const Tap& column : columns) {
      runs.push_back(row.place * source.row_place + column.place * source.column_place);
      if (are_joined) break;
    }
  }
  return group_inputs * (are_joined ? std::ssize(columns) : 1);
}

void ActivateBlock(const Filters& filters, const ConvolutionJob& job,
                   const ConvolutionBlock& block) {
  const IndexRange rows = Written(job.rows, block.rows);
  const IndexRange columns = Written(job.columns, block.columns);
  const int64_t first = filters.panels[block.panels.begin].first_output;
  const Panel& last = filters.panels[block.panels.end - 1];
  const int64_t channels = last.first_output + last.channels - first;
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    const int64_t pixel =
        (block.image * job.rows.output + row) * job.columns.output + columns.begin;
    float* y = job.y + pixel * filters.outputs + first;
    if (channels == filters.outputs) {
      Activate(job.after, y, y, columns.size() * channels);
    } else {
      Activate(job.after, y, y, channels, columns.size(), filters.outputs);
    }
  }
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
    const double pixels = static_cast<double>(job.batch * height * width);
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

  int64_t Count(const ConvolutionJob& job) const { return job.batch * rows * columns * panels; }

  int64_t rows;
  int64_t columns;
  int64_t panels = 1;
  bool is_parallel;
};

}  // namespace

void ConvolveBlock(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job,
                   const ConvolutionBlock& block) {
  Tensor buffer;
  const Source source = SourceOf(rt, job, block, filters.inputs, buffer);
  const bool is_clamp = job.after.kind == Activation::kClamp;
  int64_t first_tap = 0;
  for (int64_t i = 0; i < job.rows.phases; ++i) {
    for (int64_t j = 0; j < job.columns.phases; ++j) {
      const PixelList pixels(job, block, source, i, j, filters.outputs);
      const std::vector<Tap>& rows = filters.row_phases[i];
      const std::vector<Tap>& columns = filters.column_phases[j];
      Shape runs;
      const int64_t run_length = ListRuns(rows, columns, source, filters.group_inputs, runs);
      for (int64_t index = block.panels.begin; index < block.panels.end; ++index) {
        const Panel& panel = filters.panels[index];
        Multiply(PanelProduct{
            .x = source.origin + panel.first_input,
            .x_offsets = {pixels.x_offsets, pixels.count},
            .runs = runs,
            .run_length = run_length,
            .weights =
                filters.WeightsOf(job, panel) + first_tap * filters.group_inputs * panel.width,
            .width = panel.width,
            .channels = panel.channels,
            .bias = filters.BiasOf(panel),
            .addend = job.addend != nullptr ? job.addend + panel.first_output : nullptr,
            .y = job.y + panel.first_output,
            .y_offsets = pixels.y_offsets,
            .clamp = is_clamp ? job.after : Activation()});
      }
      first_tap += std::ssize(rows) * std::ssize(columns);
    }
  }
  if (!is_clamp) ActivateBlock(filters, job, block);
}

void ConvolveDirectly(RuntimeContext& rt, const Filters& filters, ConvolutionJob job) {
  if (job.rows.is_pointwise() && job.columns.is_pointwise()) {
    const int64_t pixels = std::exchange(job.batch, 1) * job.rows.input * job.columns.input;
    job.rows = {};
    job.columns = {.input = pixels, .output = pixels, .positions = pixels};
  }
  const Split split(filters, job, rt.num_threads());
  const auto run = [&](int64_t task, int /*thread*/) {
    const int64_t area = task / split.panels;
    ConvolveBlock(
        rt, filters, job,
        {.image = area / split.columns / split.rows,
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
