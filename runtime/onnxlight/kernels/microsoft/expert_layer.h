// One of the two dense layers of each expert in a mixture, with real or packed weights.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

struct ExpertLayer {
  // The number of weights in all.
  int64_t WeightCount() const;
  // Throws unless the tensors fit these sizes, none of which is 0. It must come before Apply.
  void SetSizes(int64_t expert_count, int64_t output_count, int64_t row_length);
  // From float [tokens, depth] to float [tokens, outputs].
  Tensor Apply(RuntimeContext& rt, int64_t expert, const Tensor& x) const;

  int64_t bits = 0;                 // Of a code; 0 for real weights.
  const Tensor* weights = nullptr;  // [experts, outputs, depth]
  // Each of these may be null, but for the scales of packed weights.
  const Tensor* bias = nullptr;
  const Tensor* scales = nullptr;  // For each output, or each of its blocks.
  const Tensor* zero_points = nullptr;

  int64_t outputs = 0;
  int64_t depth = 0;
  int64_t blocks = 1;  // In the weights of one output.
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
