#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {

// LSTM and GRU.
void RegisterRecurrent();

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
