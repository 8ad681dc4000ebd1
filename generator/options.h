#pragma once

#include <set>
#include <string>

#include "absl/status/statusor.h"

namespace onnxlight::generator {

// What --onnxlight_opt says.
struct Options {
  static absl::StatusOr<Options> Parse(const std::string& parameter);

  std::string cpp_namespace;
  std::set<std::string> blobs;  // Full names of fields.
};

}  // namespace onnxlight::generator
