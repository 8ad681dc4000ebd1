// Inputs and outputs as files.
#pragma once

#include <string>

#include "onnxlight/core/value.h"
#include "onnxlight/onnx.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// A .npy file, or else a message: the one that `type` calls for, and a TensorProto without it.
core::runtime::Value ReadValue(const std::string& path, const TypeProto* type);
// Writes `stem`.npy, or `stem`.pb for what that cannot hold. Returns the path.
std::string WriteValue(const core::runtime::Value& value, const TypeProto* type,
                       const std::string& stem);

}  // namespace ONNX_LIGHT_NAMESPACE::command
