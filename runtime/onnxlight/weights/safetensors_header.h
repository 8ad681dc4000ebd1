// The table of contents of a safetensors file: an 8-byte length, then that much JSON.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/core/shape.h"
#include "onnxlight/model/data_type.h"

namespace ONNX_LIGHT_NAMESPACE::weights {

// Texts by name, which a file carries beside its tensors.
using Metadata = std::map<std::string, std::string, std::less<>>;

// The key of the metadata in the header, which no tensor can have as its name.
inline constexpr std::string_view kMetadataKey = "__metadata__";
// The most axes that a tensor may have.
inline constexpr int kMaxRank = 64;

// One tensor, as the header describes it.
struct TensorEntry {
  std::string name;
  tensors::DataType type = tensors::kUndefined;
  core::runtime::Shape shape;
  uint64_t offset = 0;  // From the start of the file.
  uint64_t byte_size = 0;
};

// All that a header says.
struct SafetensorsHeader {
  std::vector<TensorEntry> entries;  // Sorted by name.
  Metadata metadata;
};

// Returns safetensors' name for one of TensorProto::DataType, such as "F32", or null if it has
// none.
ONNX_LIGHT_WEIGHTS_API const char* DtypeName(int32_t type);

// Takes the whole file, and reads only its header. Throws a std::runtime_error for any breach of
// the format's rules, such as tensors that overlap or a file that is cut short.
ONNX_LIGHT_WEIGHTS_API SafetensorsHeader ParseSafetensorsHeader(std::string_view file);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
