#include "onnxlight/cpu/convolution/filters.h"

#include <algorithm>

#include "onnxlight/cpu/convolution/panel_product.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/transpose.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

// The rows are axis 0 and the columns axis 1, also of a kernel that has only columns.
WindowAxis KernelAxis(const WindowAttributes& window, const Shape& weights, int axis) {
  const int index = axis + weights.rank() - 4;
  if (index < 0) return {};
  return {.kernel = weights[index + 2],
          .stride = window.strides.empty() ? 1 : window.strides[index],
          .dilation = window.dilations.empty() ? 1 : window.dilations[index]};
}

// Splits each group's vectors evenly, since a narrow last panel would be slow.
std::vector<Panel> SplitIntoPanels(int64_t groups, int64_t group_inputs, int64_t group_outputs,
                                   bool is_depthwise) {
  constexpr int64_t kMostLanes = 16;
  if (is_depthwise) return {{0, 0, groups, CeilDiv(groups, kMostLanes) * kMostLanes, 0}};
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
std::vector<int64_t> PackedOrder(const Filters& filters, int64_t kernel_columns) {
  std::vector<int64_t> order(filters.taps);
  int64_t next = 0;
  for (const std::vector<Tap>& rows : filters.row_phases) {
    for (const std::vector<Tap>& columns : filters.column_phases) {
      for (const Tap& row : rows) {
        for (const Tap& column : columns) order[row.index * kernel_columns + column.index] = next++;
      }
    }
  }
  return order;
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
    if (taps == 1 || (inputs.size() == 1 && filters_.is_depthwise)) {
      float* to = packed_ + inputs.begin * width;
      TransposeMatrix(from, stride, to, width, panel_.channels, inputs.size() * taps);
      for (int64_t row = 0; row < inputs.size() * taps; ++row) FinishRow(to + row * width);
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
  return (weights.rank() == 3 || weights.rank() == 4) && std::ranges::min(weights) >= 1 &&
         groups >= 1 && weights[0] % groups == 0 && is_modest(window.strides, kMostStep) &&
         is_modest(window.dilations, is_transposed ? 16 : kMostStep * kMostStep);
}

Filters::Filters(RuntimeContext& rt, const ConvolutionSpec& spec, const Shape& shape,
                 const Tensor* given_bias)
    : inputs(spec.is_transposed ? shape[0] : shape[1] * spec.groups),
      outputs(spec.Outputs(shape)),
      group_inputs(inputs / spec.groups),
      taps(shape.Product(2, shape.rank())),
      is_depthwise(spec.IsDepthwise(shape)),
      row_phases(TapsByPhase(KernelAxis(spec.window, shape, 0), spec.is_transposed)),
      column_phases(TapsByPhase(KernelAxis(spec.window, shape, 1), spec.is_transposed)),
      panels(SplitIntoPanels(spec.groups, group_inputs, outputs / spec.groups, is_depthwise)),
      bias(PackedBias(rt, spec, panels, given_bias)) {}

Packing Filters::PackingOf(const ConvolutionSpec& spec, std::vector<int> sources) const {
  std::string form = wire::Concat({"filters in ", spec.groups, " groups "});
  // These decide the order of a transposed kernel's taps.
  if (spec.is_transposed) {
    form += "transposed " + spec.window.strides.ToString() + spec.window.dilations.ToString();
  }
  form.append(reinterpret_cast<const char*>(spec.scale.data()), spec.scale.size() * sizeof(float));
  return {std::move(sources), std::move(form), static_cast<size_t>(weight_count()) * sizeof(float)};
}

Tensor Filters::Pack(RuntimeContext& rt, const ConvolutionSpec& spec, const Tensor& given) const {
  const int64_t depth = group_inputs * taps;
  Tensor weights(kFloat, {bias.size(), depth});
  const std::vector<int64_t> order = PackedOrder(*this, given.dim(-1));
  const FloatInput floats(rt, &given);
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
