// The steps before and after a product of quantized bytes. A zero point or scale has one element,
// or one for each index along `axis`.
#pragma once

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// As an axis, it allows one element only.
inline constexpr int kWholeTensor = -1;

// From int8 or uint8 to int32.
ONNX_LIGHT_KERNELS_API Tensor MinusZeroPoint(RuntimeContext& rt, const Tensor& x,
                                             const Tensor* zero_point, int axis);
// From int32 to float: sums * (input_scale * weight_scales / output_scale).
Tensor ScaledSums(RuntimeContext& rt, const Tensor& sums, int axis, float input_scale,
                  const Tensor& weight_scales, float output_scale);
// From float to the type of the zero point, with ties to even and saturation.
Tensor RoundedToBytes(RuntimeContext& rt, const Tensor& x, const Tensor& zero_point);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
