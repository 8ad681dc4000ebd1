// The inner product of a convolution: it reads pixels where they lie, and so needs no matrix of
// columns.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// A panel is a few whole vectors of output channels.
struct PanelLimits {
  int64_t lanes;
  int64_t vectors;
};
PanelLimits CurrentPanelLimits();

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
};

void Multiply(const PanelProduct& product);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
