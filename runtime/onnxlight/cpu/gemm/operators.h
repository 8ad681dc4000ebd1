#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// MatMul, Gemm, the fused "Dense", and the product inside the plain kernels.
void RegisterDense();
// MatMulInteger and the fused "IntegerDense".
void RegisterIntegerDense();
// MatMulNBits.
void RegisterBlockDense();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
