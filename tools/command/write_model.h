// Writes a model in the format that the extension of the output tells.
#pragma once

#include <iosfwd>

#include "onnxlight/onnx.h"
#include "tools/command/model_file.h"
#include "tools/command/verbs.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// If so, the model's external data must have been loaded.
bool WritesInline(const ConvertSettings& settings);
// What must be read of a model that is to be written as it is.
Payloads PayloadsToRead(const Input& input, const ConvertSettings& settings);
// Standard output, unless the model may be going there.
std::ostream& ReportStream(const ConvertSettings& settings);

// All or nothing, also when a signal stops the program. `input` is where the model came from.
void WriteModel(ModelProto model, const Input& input, const ConvertSettings& settings);

}  // namespace ONNX_LIGHT_NAMESPACE::command
