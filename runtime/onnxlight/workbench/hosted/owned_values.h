// onnxruntime's callers may write to their outputs, and free their inputs after a run. A session's
// outputs may be views of its inputs and weights.
#pragma once

#include "onnxlight/core/value.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Both have one type and size, and are on the host.
ONNX_LIGHT_WORKBENCH_API void CopyElements(const core::runtime::Tensor& from,
                                           core::runtime::Tensor& to);
ONNX_LIGHT_WORKBENCH_API core::runtime::Tensor CopyOf(const core::runtime::Tensor& tensor);
// Copies those tensors of the value that are shared or read-only.
ONNX_LIGHT_WORKBENCH_API void MakeOwned(core::runtime::Value& value);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
