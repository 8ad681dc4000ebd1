// Pools of quantized images, which are channels-last, not empty, and of rank 3 to 5.
#pragma once

#include "onnxlight/core/backend.h"
#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

core::runtime::Tensor MaxPoolOfBytes(core::runtime::RuntimeContext& rt,
                                     const core::runtime::Tensor& x,
                                     const onnx_kernels::WindowAttributes& window);

// The fused "ByteAverage".
void RegisterBytePooling(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
