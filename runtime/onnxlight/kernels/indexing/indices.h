// Turns the indices of a gather or scatter into int64 positions that are known to be in bounds.
#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Each index as a position in [0, length).
Tensor AxisPositions(RuntimeContext& rt, const Tensor& indices, int64_t length);

// For each index, the number of the element of `data` that has the same coordinates, but for the
// index in place of that along `axis`.
Tensor ElementPositions(RuntimeContext& rt, const Shape& data, const Tensor& indices, int axis);

struct AddressedSlices {
  Tensor rows;  // For each tuple of indices, the number of the slice that it names.
  Shape shape;  // Of all those slices together.
};

AddressedSlices TuplePositions(RuntimeContext& rt, const Shape& data, const Tensor& indices,
                               int64_t batch_dims);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
