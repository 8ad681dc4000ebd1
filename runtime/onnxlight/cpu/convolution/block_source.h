// The pixels that a block of a direct convolution reads: where they lie, or in a copy.
#pragma once

#include "onnxlight/cpu/convolution/algorithms.h"
#include "onnxlight/cpu/gemm/bfloat16.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The floats that so many channels take, once they are in the job's precision.
inline int64_t FloatsOf(const ConvolutionJob& job, int64_t channels) {
  return job.has_pairs ? PairCount(channels) : channels;
}

// Its distances are in floats.
struct BlockSource {
  // Places of the kernel along one axis. The others meet only padding in this block.
  struct Places {
    bool Has(const Tap& tap) const { return tap.place >= range.begin && tap.place < range.end; }
    int64_t OffsetOf(const Tap& tap) const { return (tap.place - range.begin) * step; }

    onnx_kernels::IndexRange range;
    int64_t step = 0;
  };

  Places planes;
  Places rows;
  Places columns;
  const float* origin;
  int64_t row_step = 0;  // Between positions.
  int64_t column_step = 0;
};

// A block that reads padding, or needs an activation or rounding first, reads a copy in `buffer`.
BlockSource SourceOf(core::runtime::RuntimeContext& rt, ConvolutionJob job,
                     const ConvolutionBlock& block, int64_t channels,
                     core::runtime::Tensor& buffer);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
