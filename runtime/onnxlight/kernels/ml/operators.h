// Each file of operators registers its own.
#pragma once

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml {

void RegisterEncoders();
void RegisterLinearModels();
void RegisterMaps();
void RegisterPreprocessors();
void RegisterSupportVectorMachines();
void RegisterTrees();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::ml
