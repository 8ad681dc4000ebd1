// Operators that pass over their inputs once or a few times, and their steps that others use.
#pragma once

#include "onnxlight/core/backend.h"
#include "onnxlight/cpu/support/activation.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// On the context's threads. `out` may be `in`.
void Activate(core::runtime::RuntimeContext& rt, const Activation& activation, const float* in,
              float* out, int64_t count);
// Of float tensors, with broadcasting.
core::runtime::Tensor Added(core::runtime::RuntimeContext& rt, const core::runtime::Tensor& a,
                            const core::runtime::Tensor& b);
// Layer normalization, or RMS normalization if not `centered`. `y` may be `x`, and either of
// `scale` and `bias` null.
void NormalizeEachRow(core::runtime::RuntimeContext& rt, const float* x, float* y, int64_t rows,
                      int64_t length, bool centered, float epsilon, const float* scale,
                      const float* bias);
bool AreFinite(const float* x, int64_t count);

// The functions of one float and of two, and the fused "Activation".
void RegisterElementwise(core::runtime::Backend& backend);
// Transpose, and the fused "Embedding".
void RegisterMovement(core::runtime::Backend& backend);
// The normalizations, and the fused "LayerNorm" and "RmsNorm".
void RegisterNormalization(core::runtime::Backend& backend);
// The fused "Atan2".
void RegisterPhase(core::runtime::Backend& backend);
void RegisterQuantization(core::runtime::Backend& backend);
void RegisterRotary(core::runtime::Backend& backend);
void RegisterSkipNorms(core::runtime::Backend& backend);
void RegisterSoftmax(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
