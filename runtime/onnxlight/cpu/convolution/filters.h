// The weights and bias of a convolution, in the layout that its algorithms read.
#pragma once

#include <array>
#include <vector>

#include "onnxlight/core/packed_weights.h"
#include "onnxlight/cpu/convolution/geometry.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// What a Conv or ConvTranspose node says.
struct ConvolutionSpec {
  ConvolutionSpec(core::runtime::Attributes& attrs, bool transposed);

  // Whether the tuned kernel takes weights of this shape. The rest, faulty nodes too, is for the
  // plain kernel.
  bool Covers(const core::runtime::Shape& weights) const;
  int64_t Outputs(const core::runtime::Shape& weights) const {
    return is_transposed ? weights[1] * groups : weights[0];
  }
  // Whether each channel is filtered alone.
  bool IsDepthwise(const core::runtime::Shape& weights) const {
    return !is_transposed && groups > 1 && weights[0] == groups && weights[1] == 1;
  }

  onnx_kernels::WindowAttributes window;
  int64_t groups;
  bool is_transposed;
  // Empty, or a factor and a term for each channel of the result.
  std::vector<float> scale;
  std::vector<float> shift;
};

// Some output channels of one group.
struct Panel {
  int64_t first_input;
  int64_t first_output;
  int64_t channels;
  int64_t width;         // With the padding to whole vectors.
  int64_t first_column;  // The widths of the panels before it.
};

// The layout of the weights, and the bias. The weights are apart, since nodes may share them.
struct Filters {
  // The spec covers the shape of the weights; the bias is null or fits it.
  Filters(core::runtime::RuntimeContext& rt, const ConvolutionSpec& spec,
          const core::runtime::Shape& shape, const core::runtime::Tensor* given_bias);

  // From float or float16 weights of that shape.
  core::runtime::Tensor Pack(core::runtime::RuntimeContext& rt, const ConvolutionSpec& spec,
                             const core::runtime::Tensor& given) const;
  // The same with the inputs of each tap in pairs of bfloat16, for filters that MayHavePairs.
  core::runtime::Tensor Paired(core::runtime::RuntimeContext& rt, const float* packed) const;
  bool MayHavePairs() const;
  core::runtime::Packing PackingOf(const ConvolutionSpec& spec, std::vector<int> sources,
                                   bool has_pairs = false) const;
  int64_t groups() const { return inputs / group_inputs; }
  int64_t weight_count() const { return bias.size() * taps * group_inputs; }

  // A row for each tap and input of the group. Taps go by phase, then plane, row and column.
  const float* WeightsOf(const ConvolutionJob& job, const Panel& panel) const {
    return job.weights + panel.first_column * taps * group_inputs;
  }
  const float* BiasOf(const Panel& panel) const { return bias.Data<float>() + panel.first_column; }

  int64_t inputs;
  int64_t outputs;
  int64_t group_inputs;
  int64_t taps;
  // These two go by planes, rows and columns.
  std::array<int64_t, 3> kernel;
  std::array<bool, 3> steps_by_one;
  bool is_contiguous;  // Whether there is one phase, with a tap at each place.
  // Whether a group is smaller than a vector, and each lane reads the same channel as it writes.
  // There is one panel then, of all channels, with the taps in their given order. A group of
  // several channels takes a turn for each: its sums move on by a lane, and gain a row of products.
  bool is_depthwise;
  std::vector<std::vector<Tap>> plane_phases;
  std::vector<std::vector<Tap>> row_phases;
  std::vector<std::vector<Tap>> column_phases;
  std::vector<Panel> panels;
  core::runtime::Tensor bias;
};

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
