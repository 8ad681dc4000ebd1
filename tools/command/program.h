// The whole command as a function, which the Python package links too.
#pragma once

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::command {

// Takes and returns what main does.
int RunProgram(int argc, char** argv);

}  // namespace ONNX_LIGHT_NAMESPACE::command
