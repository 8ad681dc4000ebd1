#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// MatMul, Gemm, the fused "Dense", and the product inside the plain kernels.
void RegisterEmbedding(core::runtime::Backend& backend);
void RegisterDense(core::runtime::Backend& backend);
// MatMulInteger and the fused "IntegerDense".
void RegisterIntegerDense(core::runtime::Backend& backend);
// MatMulNBits.
void RegisterBlockDense(core::runtime::Backend& backend);
// GatherBlockQuantized.
void RegisterBlockGather(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
