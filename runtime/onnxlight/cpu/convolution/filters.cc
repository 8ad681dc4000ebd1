#include "onnxlight/cpu/convolution/filters.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/gemm/bfloat16.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/transpose.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

constexpr int64_t kMostLanes = 16;

// Axes 0 to 2 are the planes, rows and columns, also of a kernel that has only the last.
WindowAxis KernelAxis(const WindowAttributes& window, const Shape& weights, int axis) {
  const int index = axis + weights.rank() - 5;
  if (index < 0) return {};
  return {.kernel = weights[index + 2],
          .stride = window.strides.empty() ? 1 : window.strides[index],
          .dilation = window.dilations.empty() ? 1 : window.dilations[index]};
}

bool GoesByLanes(int64_t groups, int64_t group_inputs, int64_t group_outputs) {
  const int64_t lanes = PanelLimitsFor(kMostLanes, kMostLanes).lanes;
  if (groups == 1) return false;
  if (group_inputs == 1) return group_outputs == 1 || group_outputs < lanes;
  return group_inputs == group_outputs && group_inputs < lanes && lanes % group_inputs == 0;
}

// Splits each group's vectors evenly, since a narrow last panel would be slow.
std::vector<Panel> SplitIntoPanels(int64_t groups, int64_t group_inputs, int64_t group_outputs,
                                   bool is_depthwise) {
  const int64_t outputs = groups * group_outputs;
  if (is_depthwise) return {{0, 0, outputs, CeilDiv(outputs, kMostLanes) * kMostLanes, 0}};
  const auto [lanes, most_vectors] = PanelLimitsFor(group_inputs, group_outputs);
  const int64_t vectors = CeilDiv(group_outputs, lanes);
  const int64_t count = CeilDiv(vectors, most_vectors);
  std::vector<Panel> panels;
  for (int64_t group = 0; group < groups; ++group) {
    for (int64_t i = 0; i < count; ++i) {
      const auto [begin, end] = PartOf(vectors, count, i);
      panels.push_back({.first_input = group * group_inputs,
                        .first_output = group * group_outputs + begin * lanes,
                        .channels = std::min(end * lanes, group_outputs) - begin * lanes,
                        .width = (end - begin) * lanes,
                        .first_column = (group * vectors + begin) * lanes});
    }
  }
  return panels;
}

// For each tap of the given weights, its place among the packed ones.
std::vector<int64_t> PackedOrder(const Filters& filters) {
  std::vector<int64_t> order(filters.taps);
  int64_t next = 0;
  const auto add_rows = [&](const Tap& plane, const std::vector<Tap>& rows,
                            const std::vector<Tap>& columns) {
    for (const Tap& row : rows) {
      const int64_t first = (plane.index * filters.kernel[1] + row.index) * filters.kernel[2];
      for (const Tap& column : columns) order[first + column.index] = next++;
    }
  };
  for (const std::vector<Tap>& planes : filters.plane_phases) {
    for (const std::vector<Tap>& rows : filters.row_phases) {
      for (const std::vector<Tap>& columns : filters.column_phases) {
        for (const Tap& plane : planes) add_rows(plane, rows, columns);
      }
    }
  }
  return order;
}

void PackDepthwise(const Filters& filters, const ConvolutionSpec& spec, const float* given,
                   float* packed) {
  const int64_t turns = filters.group_inputs;
  const int64_t width = filters.panels[0].width;
  std::fill_n(packed, filters.weight_count(), 0.0F);
  for (int64_t lane = 0; lane < filters.outputs; ++lane) {
    const int64_t input = lane % turns;
    for (int64_t turn = 0; turn < turns; ++turn) {
      // What a lane gains in this turn moves on in each of the later ones.
      const int64_t within = (input + turns - 1 - turn) % turns;
      const int64_t output = lane - input + within;
      const int64_t filter = spec.is_transposed ? lane * turns + within : output * turns + input;
      const float scale = spec.scale.empty() ? 1 : spec.scale[output];
      for (int64_t tap = 0; tap < filters.taps; ++tap) {
        packed[(tap * turns + turn) * width + lane] = given[filter * filters.taps + tap] * scale;
      }
    }
  }
}

// Packs the weights of one panel.
class PanelWriter {
 public:
  PanelWriter(const Filters& filters, const Panel& panel, const std::vector<int64_t>& order,
              const std::vector<float>& scale, float* all_panels)
      : filters_(filters),
        panel_(panel),
        order_(order),
        scale_(scale.empty() ? nullptr : &scale[panel.first_output]),
        packed_(all_panels + panel.first_column * filters.taps * filters.group_inputs) {}

  // The weights of each output, from `from` on and `stride` apart, are the taps of some inputs.
  void Write(const float* from, int64_t stride, IndexRange inputs) const {
    const int64_t taps = filters_.taps;
    const int64_t width = panel_.width;
    if (taps == 1) {
      float* to = packed_ + inputs.begin * width;
      TransposeMatrix(from, stride, to, width, panel_.channels, inputs.size());
      for (int64_t row = 0; row < inputs.size(); ++row) FinishRow(to + row * width);
      return;
    }
    constexpr int64_t kBand = 64;
    constexpr int64_t kWidest = 64;
    float band[kBand * kWidest];
    int64_t input = inputs.begin;
    int64_t tap = 0;
    for (int64_t start = 0; start < inputs.size() * taps; start += kBand) {
      const int64_t count = std::min(kBand, inputs.size() * taps - start);
      TransposeMatrix(from + start, stride, band, kWidest, panel_.channels, count);
      for (int64_t i = 0; i < count; ++i) {
        float* to = packed_ + (order_[tap] * filters_.group_inputs + input) * width;
        std::copy_n(band + i * kWidest, panel_.channels, to);
        FinishRow(to);
        if (++tap < taps) continue;
        tap = 0;
        ++input;
      }
    }
  }

 private:
  void FinishRow(float* __restrict row) const {
    if (scale_ != nullptr) {
      for (int64_t j = 0; j < panel_.channels; ++j) row[j] *= scale_[j];
    }
    std::fill(row + panel_.channels, row + panel_.width, 0.0F);
  }

  const Filters& filters_;
  const Panel& panel_;
  const std::vector<int64_t>& order_;
  const float* scale_;
  float* packed_;
};

Tensor PackedBias(RuntimeContext& rt, const ConvolutionSpec& spec, const std::vector<Panel>& panels,
                  const Tensor* bias) {
  Tensor packed(kFloat, {panels.back().first_column + panels.back().width});
  packed.Zero();
  const FloatInput floats(rt, bias);
  for (const Panel& panel : panels) {
    float* to = packed.MutableData<float>() + panel.first_column;
    for (int64_t j = 0; j < panel.channels; ++j) {
      const int64_t channel = panel.first_output + j;
      if (bias != nullptr) to[j] = floats.data()[channel];
      if (!spec.scale.empty()) to[j] = to[j] * spec.scale[channel] + spec.shift[channel];
    }
  }
  return packed;
}

}  // namespace

ConvolutionSpec::ConvolutionSpec(Attributes& attrs, bool transposed)
    : window(transposed ? WindowAttributes::OfConvTranspose(attrs)
                        : WindowAttributes::OfConv(attrs)),
      groups(attrs.Int("group", 1)),
      is_transposed(transposed) {}

bool ConvolutionSpec::Covers(const Shape& weights) const {
  // Buffers and tables grow with the strides, and with the dilations of a transposed kernel.
  constexpr int64_t kMostStep = 1024;
  const auto is_modest = [&](const Shape& steps, int64_t most) {
    const auto fits = [&](int64_t step) { return step >= 1 && step <= most; };
    return steps.empty() ||
           (steps.rank() == weights.rank() - 2 && std::ranges::all_of(steps, fits) &&
            steps.Product(0, steps.rank()) <= most);
  };
  return weights.rank() >= 3 && weights.rank() <= 5 && std::ranges::min(weights) >= 1 &&
         groups >= 1 && weights[0] % groups == 0 && is_modest(window.strides, kMostStep) &&
         is_modest(window.dilations, is_transposed ? 64 : kMostStep * kMostStep);
}

Filters::Filters(RuntimeContext& rt, const ConvolutionSpec& spec, const Shape& shape,
                 const Tensor* given_bias)
    : inputs(spec.is_transposed ? shape[0] : shape[1] * spec.groups),
      outputs(spec.Outputs(shape)),
      group_inputs(inputs / spec.groups),
      taps(shape.Product(2, shape.rank())),
      kernel(),
      steps_by_one(),
      is_contiguous(true),
      is_depthwise(GoesByLanes(spec.groups, group_inputs, outputs / spec.groups)),
      plane_phases(TapsByPhase(KernelAxis(spec.window, shape, 0), spec.is_transposed)),
      row_phases(TapsByPhase(KernelAxis(spec.window, shape, 1), spec.is_transposed)),
      column_phases(TapsByPhase(KernelAxis(spec.window, shape, 2), spec.is_transposed)),
      panels(SplitIntoPanels(spec.groups, group_inputs, outputs / spec.groups, is_depthwise)),
      bias(PackedBias(rt, spec, panels, given_bias)) {
  for (int i = 0; i < 3; ++i) {
    const WindowAxis axis = KernelAxis(spec.window, shape, i);
    kernel[i] = axis.kernel;
    steps_by_one[i] = axis.stride == 1;
    if (spec.is_transposed && (axis.stride != 1 || axis.dilation != 1)) is_contiguous = false;
  }
}

bool Filters::MayHavePairs() const {
  // A group must start a pair, and a lone input would gain nothing. Narrow panels have no such
  // loop.
  const bool pairs_inputs = group_inputs % 2 == 0 || (group_inputs == inputs && inputs > 1);
  return pairs_inputs && !is_depthwise &&
         panels[0].width >= PanelLimitsFor(kMostLanes, kMostLanes).lanes;
}

Tensor Filters::Paired(RuntimeContext& rt, const float* packed) const {
  const int64_t depth = PairCount(group_inputs);
  Tensor pairs(kFloat, {bias.size(), taps, depth});
  const auto cost = static_cast<double>(taps * depth * panels[0].width) / 2;
  rt.ParallelFor(std::ssize(panels), cost, [&](int64_t begin, int64_t end) {
    for (const Panel& panel : std::span(panels).subspan(begin, end - begin)) {
      for (int64_t tap = 0; tap < taps; ++tap) {
        const int64_t first = panel.first_column * taps + tap * panel.width;
        PairRows(packed + first * group_inputs, group_inputs, panel.width,
                 pairs.MutableData<float>() + first * depth);
      }
    }
  });
  return pairs;
}

Packing Filters::PackingOf(const ConvolutionSpec& spec, std::vector<int> sources,
                           bool has_pairs) const {
  std::string form =
      wire::Concat({"filters in ", spec.groups, " groups ", has_pairs ? "of pairs " : ""});
  // These decide the order of a transposed kernel's taps.
  if (spec.is_transposed) {
    form += "transposed " + spec.window.strides.ToString() + spec.window.dilations.ToString();
  }
  form.append(reinterpret_cast<const char*>(spec.scale.data()), spec.scale.size() * sizeof(float));
  const int64_t floats = bias.size() * taps * (has_pairs ? PairCount(group_inputs) : group_inputs);
  return {std::move(sources), std::move(form), static_cast<size_t>(floats) * sizeof(float)};
}

Tensor Filters::Pack(RuntimeContext& rt, const ConvolutionSpec& spec, const Tensor& given) const {
  const int64_t depth = group_inputs * taps;
  Tensor weights(kFloat, {bias.size(), depth});
  const FloatInput floats(rt, &given);
  if (is_depthwise) {
    PackDepthwise(*this, spec, floats.data(), weights.MutableData<float>());
    return weights;
  }
  const std::vector<int64_t> order = PackedOrder(*this);
  const auto pack = [&](const Panel& panel) {
    const PanelWriter writer(*this, panel, order, spec.scale, weights.MutableData<float>());
    if (!spec.is_transposed) {
      return writer.Write(floats.data() + panel.first_output * depth, depth, {0, group_inputs});
    }
    const int64_t group_outputs = given.dim(1);
    for (int64_t i = 0; i < group_inputs; ++i) {
      const int64_t filter =
          (panel.first_input + i) * group_outputs + panel.first_output % group_outputs;
      writer.Write(floats.data() + filter * taps, taps, {i, i + 1});
    }
  };
  rt.ParallelFor(std::ssize(panels), static_cast<double>(depth * panels[0].width) / 2,
                 [&](int64_t begin, int64_t end) {
                   for (int64_t i = begin; i < end; ++i) pack(panels[i]);
                 });
  return weights;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
