// Numbers to and from string tensors, whatever the locale.
#pragma once

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// A real gets the fewest digits that read back as the same float or double.
Tensor FormatNumbers(RuntimeContext& rt, const Tensor& x);
// As float, double or int64: the one from which a cast to `type` loses nothing more.
Tensor ParseNumbers(RuntimeContext& rt, const Tensor& x, DataType type);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
