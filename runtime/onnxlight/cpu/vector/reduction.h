// Sums and extremes along the middle of [outer, length, inner].
#pragma once

#include "onnxlight/core/backend.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

enum class Fold : uint8_t { kSum, kSquares, kMax, kMin };

// A sum in float of more rows than these would lose too much.
inline constexpr int64_t kMostFoldedRows = 128;

// Gives `width` results from `rows` runs that start `stride` apart. Squares are taken of the
// distances from `centers`, unless that is null.
void FoldColumns(Fold fold, const float* x, int64_t rows, int64_t stride, int64_t width,
                 const float* centers, float* results);

// `x` is not empty.
void Average(core::runtime::RuntimeContext& rt, const float* x,
             const onnx_kernels::AroundAxis& around, float* means);

// ReduceSum, ReduceMean, ReduceSumSquare, ReduceL2, ReduceMax and ReduceMin.
void RegisterReductions(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
