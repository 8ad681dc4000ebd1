#pragma once

#include "onnxlight/core/runtime_context.h"
#include "onnxlight/ir/model.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Turns the nodes of com.microsoft.nchwc back into those that onnxruntime made them from: all of
// them, or none if the model is not as onnxruntime writes it. `model` was decoded from `source`,
// and is in order. Returns how many.
size_t UnblockImages(ir::Model& model, const ModelProto& source, core::runtime::RuntimeContext& rt);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
