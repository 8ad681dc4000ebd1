// The inner loops of integer depthwise filters. `group` is that of their DepthwiseWords.
#pragma once

#include <cstdint>

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/cpu/gemm/integer_result.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Enough sums to hide the latency of a product. Image sizes are often its multiples.
inline constexpr int kStripWindows = 7;
// The bytes of the widest vector, by which these functions may read and write too far.
inline constexpr int kMostCodeLanes = 64;

// Makes a word of the bytes at each place of `group` runs.
void InterleaveTaps(int group, const uint8_t* const* runs, int64_t count, int32_t* words);

// What each channel's sums start from and are scaled by, for WindowRow. `sums` are the weights'.
core::runtime::Tensor TermsOfChannels(core::runtime::RuntimeContext& rt,
                                      const IntegerResult& result,
                                      const core::runtime::Tensor& sums, int32_t zero);

// Neighbours in a row of the result. It reads for at least kStripWindows. Distances are in words.
struct WindowRow {
  const int32_t* pixels;
  int64_t step;
  const int64_t* offsets;  // Of each term.
  int64_t terms;
  const int32_t* weights;
  const void* channel_terms;
  int64_t position;
  int64_t count;
  // Unless the result is_requantized, room for the sums of kStripWindows.
  int32_t* sums;
  int64_t sum_stride;
};

// Leaves out the result's table.
void FilterRow(int group, const WindowRow& row, const IntegerResult& result);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
