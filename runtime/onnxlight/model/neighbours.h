#pragma once

#include <map>
#include <string>

#include "onnxlight/model/location.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::external {

// The data files that other models in the folder of `model_path` refer to, each with the name of
// one such model. Rewriting one would leave that model with wrong weights. It looks at the files
// named *.onnx and at `also`, which may be empty.
std::map<std::string, std::string> DataOfNeighbours(const std::string& model_path,
                                                    const std::string& also,
                                                    const wire::MessageTable& model_type);

}  // namespace ONNX_LIGHT_NAMESPACE::external
