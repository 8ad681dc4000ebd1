// The fused nodes that keep an image channels-last through what is not elementwise.
#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

void RegisterImageMoments(core::runtime::Backend& backend);
void RegisterRearrange(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
