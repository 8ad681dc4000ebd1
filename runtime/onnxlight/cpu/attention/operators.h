// The kernels of this folder, which RegisterAttention enters.
#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

void RegisterFusedAttention(core::runtime::Backend& backend);
void RegisterGroupQuery(core::runtime::Backend& backend);
void RegisterMultiHead(core::runtime::Backend& backend);
void RegisterViewOperators(core::runtime::Backend& backend);

// What a Reshape makes of a shape that is not empty. Throws if it cannot.
core::runtime::Shape ResolvedShape(const core::runtime::Shape& from, core::runtime::Shape given,
                                   bool allows_zero);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
