// What the config entries that change results mean here.
#pragma once

#include "onnxlight/workbench/hosted/settings.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// Throws for an entry that would change onnxruntime's results in a way that we do not follow.
void RefuseUnservedConfig(const ConfigEntries& config);

// The custom backend, if there is one, and then ours with the options that the settings ask for.
core::runtime::Backends BackendsFor(ModelProto& model, const SessionSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
