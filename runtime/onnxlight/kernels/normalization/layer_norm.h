#pragma once

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Normalizes the rows that the axes from `axis` onward span.
struct LayerNorm {
  // All have the widened type. The statistics have length 1 along the axes of a row.
  struct Result {
    Tensor y;
    Tensor mean;
    Tensor inverse_deviation;
  };

  // `scale` and `bias` are broadcast to x.
  Result Apply(RuntimeContext& rt, const Tensor& x, const Tensor& scale, const Tensor* bias) const;

  bool centered;  // Or else by the root mean square.
  int64_t axis;
  float epsilon;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
