#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/wire/config.h"

namespace ONNX_LIGHT_NAMESPACE::analysis::checking {

// `; did you mean "Relu"?` for the candidate that is fewest slips away from `name`, or nothing if
// none is near. Case does not count.
std::string Suggestion(std::string_view name, const std::vector<std::string_view>& candidates);

}  // namespace ONNX_LIGHT_NAMESPACE::analysis::checking
