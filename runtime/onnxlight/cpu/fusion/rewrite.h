#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Has sessions simplify a model, and fuse its patterns, before they plan it.
void RegisterRewrite();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
