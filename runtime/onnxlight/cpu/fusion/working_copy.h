#pragma once

#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// Without what a run never reads, which can be most of a model's messages. Weights are shared.
ModelProto WorkingCopy(const ModelProto& model);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
