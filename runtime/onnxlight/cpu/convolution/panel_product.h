// The inner product of a convolution: it reads pixels where they lie, and so needs no matrix of
// columns.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The width of a panel of output channels is `lanes` times a count of at most `vectors`.
struct PanelLimits {
  int64_t lanes;
  int64_t vectors;
};
// For a group of so many channels. Few outputs get narrower vectors. Very few get a panel each, and
// the vectors run along the inputs.
PanelLimits PanelLimitsFor(int64_t inputs, int64_t outputs);

// Pixel i reads `run_length` floats from x + x_offsets[i] + run, for each of `runs`. The weights
// have a row of `width` floats for each float read. It writes `channels` results from
// y + y_offsets[i] on, and its addend lies likewise.
struct PanelProduct {
  const float* x = nullptr;
  std::span<const int64_t> x_offsets = {};
  std::span<const int64_t> runs = {};
  int64_t run_length = 0;
  const float* weights = nullptr;
  int64_t width = 0;
  int64_t channels = 0;
  const float* bias = nullptr;    // Null, or `width` floats.
  const float* addend = nullptr;  // It may be y.
  float* y = nullptr;
  const int64_t* y_offsets = nullptr;
  Activation clamp = {};
  bool has_pairs = false;  // Whether x and the weights hold pairs of bfloat16 in place of floats.
  bool is_y_cached = false;
  // What to fetch from memory meanwhile. By default it is as many weights as it has, after these.
  std::span<const float> ahead = {};
};

void Multiply(const PanelProduct& product);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
