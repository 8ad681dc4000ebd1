#pragma once

#include "onnxlight/core/backend.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// LSTM and GRU.
void RegisterRecurrent(core::runtime::Backend& backend);

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
