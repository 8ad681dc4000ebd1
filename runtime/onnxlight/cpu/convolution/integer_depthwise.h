// Convolution of each channel of quantized images alone, with exact sums.
#pragma once

#include "onnxlight/cpu/convolution/code_images.h"
#include "onnxlight/cpu/gemm/integer_result.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The instructions sum within a lane, so a lane gets a word of several taps of its channel: four
// bytes, or two int16. They are taps of one column, or in a kernel of one row, neighbours in it.
// The pixels are interleaved in the same way, once for all the windows of a row.
struct DepthwiseWords {
  using Tensor = core::runtime::Tensor;

  // From the weights less their zero points, as int32 of the shape [channels, 1, kernel...].
  explicit DepthwiseWords(const Tensor& weights);
  // At most those that it takes, for weights of that shape.
  static size_t BytesFor(const core::runtime::Shape& shape);

  int64_t terms() const { return planes * plane_terms; }

  int group;  // The taps in a word. Four need the instruction, and weights that fit in int8.
  bool is_one_row;
  int64_t planes;       // The interleaved rows that a row of windows reads.
  int64_t plane_terms;  // The words that a window reads of each.
  Tensor words;         // For each vector of channels and each term, a vector.
  Tensor sums;          // Of the weights of each channel, padded to whole vectors.
};

void FilterChannels(core::runtime::RuntimeContext& rt, const CodeImages& images,
                    const DepthwiseWords& filters, const IntegerResult& result);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
