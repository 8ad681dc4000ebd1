// The reduction "mean" of the scatters.
#pragma once

#include <cstdint>
#include <span>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Replaces each row of `y` that `rows` names with the mean of itself and its updates, which must
// not be empty. Both tensors have one type of Numbers. Integers are rounded down.
void AverageRows(RuntimeContext& rt, Tensor& y, std::span<const int64_t> rows,
                 const Tensor& updates);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
