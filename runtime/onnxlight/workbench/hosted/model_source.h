// The model of a hosted session: read, changed as its settings ask, and saved again.
#pragma once

#include <string>
#include <string_view>

#include "onnxlight/onnx.h"
#include "onnxlight/workbench/hosted/settings.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Each gives the model with the settings' initializers and dimensions, and its external data.
ModelProto HostedModelOfFile(const std::string& path, const SessionSettings& settings);
// The result does not refer to the bytes.
ModelProto HostedModelOfBytes(std::string_view bytes, const SessionSettings& settings);
ModelProto HostedModelOf(ModelProto model, const SessionSettings& settings);

// To the settings' optimized_model_path, with standard operators only.
void SaveOptimizedModel(ModelProto model, const SessionSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
