#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// MatMul, Gemm and the fused "Dense".
void RegisterDense();
// MatMulInteger and the fused "IntegerDense".
void RegisterIntegerDense();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
