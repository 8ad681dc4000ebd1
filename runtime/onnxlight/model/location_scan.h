// Finds the data files that a model file names, without parsing it. Internal to onnxlight.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "onnxlight/system/os.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// The locations that the external tensors of a regular file name, as they are written; nothing if
// it is no message of this type. It builds no message, and passes over all that cannot hold a
// tensor without reading it.
std::optional<std::set<std::string>> ScanLocations(const wire::os::File& file,
                                                   const wire::MessageTable& model_type);

}  // namespace ONNX_LIGHT_NAMESPACE::external
