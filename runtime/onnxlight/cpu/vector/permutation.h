#pragma once

#include "onnxlight/core/runtime_context.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The compact form of a view that shows each element of `x` once. Of any element type.
core::runtime::Tensor Permuted(core::runtime::RuntimeContext& rt, const core::runtime::Tensor& x,
                               const core::runtime::Shape& shape,
                               const core::runtime::Shape& strides);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
