#pragma once

#include <optional>
#include <set>
#include <string>

#include "absl/status/statusor.h"

namespace onnxlight::generator {

// What --onnxlight_opt says.
struct Options {
  static absl::StatusOr<Options> Parse(const std::string& parameter);

  bool cpp_out = false;      // Stand in for protoc's own C++ generator.
  std::optional<bool> lite;  // Overrides each file's optimize_for.
  std::string cpp_namespace;
  std::string dll_mark;         // The macro that exports or imports the classes of a DLL.
  std::set<std::string> blobs;  // Full names of fields.
};

}  // namespace onnxlight::generator
