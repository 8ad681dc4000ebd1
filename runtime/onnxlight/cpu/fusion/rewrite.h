#pragma once

#include <memory>

#include "onnxlight/core/registry.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// The backend's ModelRewriteFn: simplifies a model, and fuses its patterns.
std::unique_ptr<ModelProto> RewriteModel(const ModelProto& source,
                                         core::runtime::RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
