// A product with packed weights, which are decoded a few rows at a time and never all at once.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Writes the weights of one output. Several threads may call it at once.
using RowDecoder = utils::FunctionRef<void(int64_t output, float* weights)>;

// Adds `a`, float [..., depth], times the weights to `y`, float [..., outputs]. The decoder may
// write `row_room` floats, which is at least the depth.
void AddProductWithRows(RuntimeContext& rt, const Tensor& a, int64_t row_room, RowDecoder decode,
                        Tensor& y);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
