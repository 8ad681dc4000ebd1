// The "external_weight_files" of an engine's JSON config.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

struct WeightFile {
  std::string file;
  std::string kind;
  // Without a list, all the tensors of the file.
  std::optional<std::vector<std::string>> tensors;
};

// Throws a std::runtime_error that names the file and the place in it.
ONNX_LIGHT_WEIGHTS_API std::vector<WeightFile> ReadWeightConfig(const wire::os::File& file);

// The text of a config that lists `files`, and has the other keys of the one at `path`, if any.
ONNX_LIGHT_WEIGHTS_API std::string UpdatedWeightConfig(const std::string& path,
                                                       const std::vector<WeightFile>& files);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
