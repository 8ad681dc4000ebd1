#pragma once

#include <exception>

#include "onnxlight/core/backend.h"
#include "onnxlight/onnx.h"
#include "onnxlight/workbench/hosted/error_class.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// The class that onnxruntime gives to what kept a session of this model from being prepared.
ErrorClass ClassOfLoadError(const std::exception& error, const ModelProto& model,
                            const core::runtime::Backends& backends);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
