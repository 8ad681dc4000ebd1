// Convolution of each channel, or each small group, alone. This part cuts the work into strips.
#include <algorithm>
#include <vector>

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/convolution/depthwise_strips.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// Results that lie a dilation apart share their pixels as neighbours do without one. So they make a
// strip, if the row has enough of them.
int64_t SpacingOf(const Sweep& columns) {
  const bool is_long = columns.positions >= columns.dilation * (Strip::kLength / 2 + 1);
  return columns.stride == 1 && is_long ? columns.dilation : 1;
}

// What one pixel of the result reads along an axis.
struct Reading {
  Reading(const Sweep& along, const std::vector<std::vector<Tap>>& phases, int64_t pixel)
      : sweep(along),
        taps(phases[(pixel - along.shift) % along.phases]),
        first(along.origin + (pixel - along.shift) / along.phases * along.stride) {}

  // Negative in the padding.
  int64_t Pixel(const Tap& tap) const {
    const int64_t pixel = first + tap.place * sweep.dilation;
    return pixel < sweep.input ? pixel : -1;
  }
  bool IsNew(const Tap& tap) const { return tap.place + sweep.stride >= sweep.reach; }

  const Sweep& sweep;
  const std::vector<Tap>& taps;
  int64_t first;
};

// A segment is some neighbours in a row of the result: one strip for each phase and each step of
// the spacing.
class SegmentFilter {
 public:
  SegmentFilter(const Filters& filters, const ConvolutionJob& job)
      : filters_(filters), job_(job), spacing_(SpacingOf(job.columns)) {
    for (const std::vector<Tap>& taps : filters.column_phases) phases_.push_back(PhaseOf(taps));
  }

  // The rows are numbered through all planes of all images.
  void FilterRow(int64_t row, IndexRange segments) {
    ListLines(row);
    for (int64_t segment = segments.begin; segment < segments.end; ++segment) {
      const int64_t first = segment * Strip::kLength * spacing_;
      Filter(row, {first, std::min(first + Strip::kLength * spacing_, job_.columns.positions)});
    }
  }

 private:
  struct Phase {
    Strip strip;
    StripFilter filter;
    int64_t origin;  // The first pixel that position 0 reads.
  };

  int64_t TapSize() const { return filters_.group_inputs * filters_.panels[0].width; }

  // The taps of a phase are evenly spaced.
  Phase PhaseOf(const std::vector<Tap>& taps) const {
    const Sweep& columns = job_.columns;
    const Tap first = taps.empty() ? Tap{0, 0} : taps[0];
    const Tap second = taps.size() < 2 ? Tap{0, first.place + 1} : taps[1];
    const Activation clamp = job_.after.kind == Activation::kClamp ? job_.after : Activation();
    Strip strip{};
    strip.width = columns.input;
    strip.channels = filters_.outputs;
    strip.stride = columns.stride * spacing_;
    strip.dilation = (second.place - first.place) * columns.dilation;
    strip.taps = std::ssize(taps);
    strip.weights = job_.weights + first.index * TapSize();
    strip.tap_step = (second.index - first.index) * TapSize();
    strip.turns = filters_.group_inputs;
    strip.turn_step = filters_.panels[0].width;
    strip.bias = filters_.BiasOf(filters_.panels[0]);
    strip.y_step = spacing_ * columns.phases * filters_.outputs;
    strip.low = clamp.alpha;
    strip.high = clamp.beta;
    return {strip, FilterFor(strip), columns.origin + first.place * columns.dilation};
  }

  void ListLines(int64_t row) {
    const int64_t plane = row / job_.rows.output;
    const int64_t image = plane / job_.planes.output;
    const Reading planes(job_.planes, filters_.plane_phases, plane % job_.planes.output);
    const Reading rows(job_.rows, filters_.row_phases, row % job_.rows.output);
    const int64_t line_size = job_.columns.input * filters_.outputs;
    lines_.clear();
    for (const Tap& deep : planes.taps) {
      for (const Tap& down : rows.taps) {
        const int64_t z = planes.Pixel(deep);
        const int64_t y = rows.Pixel(down);
        const float* pixels = nullptr;
        if (z >= 0 && y >= 0) {
          pixels = job_.x + ((image * job_.planes.input + z) * job_.rows.input + y) * line_size;
        } else if (job_.has_finite_weights) {
          continue;
        }
        const int64_t tap = (deep.index * filters_.kernel[1] + down.index) * filters_.kernel[2];
        lines_.push_back({pixels, tap * TapSize(), planes.IsNew(deep) && rows.IsNew(down)});
      }
    }
    for (Phase& phase : phases_) phase.strip.lines = lines_;
  }

  void Filter(int64_t row, IndexRange positions) {
    const Sweep& columns = job_.columns;
    const int64_t channels = filters_.outputs;
    const IndexRange written = columns.Written(positions);
    const int64_t start = (row * columns.output + written.begin) * channels;
    float* const y = job_.y + start;
    for (int64_t index = 0; index < columns.phases; ++index) {
      auto& [strip, filter, origin] = phases_[index];
      const auto [begin, end] = columns.Writing(positions, index);
      for (int64_t first = begin; first < std::min(begin + spacing_, end); ++first) {
        const int64_t offset = (columns.Pixel(first, index) - written.begin) * channels;
        strip.left = origin + first * columns.stride;
        strip.count = spacing_ == 1 ? end - first : CeilDiv(end - first, spacing_);
        strip.addend = job_.addend != nullptr ? job_.addend + start + offset : nullptr;
        strip.y = y + offset;
        filter(strip);
      }
    }
    if (job_.after.kind != Activation::kClamp)
      Activate(job_.after, y, y, written.size() * channels);
  }

  const Filters& filters_;
  const ConvolutionJob& job_;
  int64_t spacing_;
  std::vector<Phase> phases_;
  std::vector<Strip::Line> lines_;
};

// Gives each channel of the result its own copy of the channel that it reads.
Tensor RepeatedChannels(RuntimeContext& rt, const Filters& filters, const ConvolutionJob& job) {
  const int64_t repeats = filters.outputs / filters.inputs;
  const int64_t count =
      job.batch * job.planes.input * job.rows.input * job.columns.input * filters.inputs;
  Tensor repeated = rt.Allocate(kFloat, {count, repeats});
  auto* const to = repeated.MutableData<float>();
  rt.ParallelFor(count, static_cast<double>(repeats), [&](int64_t begin, int64_t end) {
    if (repeats == 2) {
      for (int64_t i = begin; i < end; ++i) to[2 * i] = to[2 * i + 1] = job.x[i];
    } else {
      for (int64_t i = begin; i < end; ++i) std::fill_n(to + i * repeats, repeats, job.x[i]);
    }
  });
  return repeated;
}

}  // namespace

void ConvolveDepthwise(RuntimeContext& rt, const Filters& filters, ConvolutionJob job) {
  Tensor repeated;
  if (filters.outputs != filters.inputs) {
    repeated = RepeatedChannels(rt, filters, job);
    job.x = repeated.Data<float>();
  }
  const int64_t length = std::min(Strip::kLength * SpacingOf(job.columns), job.columns.positions);
  const int64_t per_row = CeilDiv(job.columns.positions, length);
  const int64_t rows = job.batch * job.planes.output * job.rows.output;
  const int64_t taps = filters.taps / job.planes.phases / job.rows.phases;
  const int64_t steps = taps * filters.group_inputs + 8 * job.columns.phases;
  // A step takes a vector of channels, and about three cycles with its loads.
  const double cost =
      static_cast<double>(length * filters.outputs) * static_cast<double>(steps) / 5;
  rt.ParallelFor(rows * per_row, cost, [&](int64_t begin, int64_t end) {
    SegmentFilter filter(filters, job);
    for (int64_t row = begin / per_row; row * per_row < end; ++row) {
      const int64_t first = row * per_row;
      filter.FilterRow(row, {std::max<int64_t>(begin - first, 0), std::min(per_row, end - first)});
    }
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
