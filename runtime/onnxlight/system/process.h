// Runs another program.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::wire::os {

// Runs `command[0]`, found on the PATH and with no shell, on `input`. Returns its output, or
// nothing if it fails. It shares our standard error. Throws Error if it cannot be started.
ONNX_LIGHT_PROTO_API std::optional<std::string> RunFilter(std::vector<std::string> command,
                                                          std::string_view input);

}  // namespace ONNX_LIGHT_NAMESPACE::wire::os
