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

using Metadata = std::map<std::string, std::string, std::less<>>;

inline constexpr std::string_view kMetadataKey = "__metadata__";
inline constexpr int kMaxRank = 64;

struct TensorEntry {
  std::string name;
  tensors::DataType type = tensors::kUndefined;
  core::runtime::Shape shape;
  uint64_t offset = 0;  // From the start of the file.
  uint64_t byte_size = 0;
};

struct SafetensorsHeader {
  std::vector<TensorEntry> entries;  // Sorted by name.
  Metadata metadata;
};

// Such as "F32"; null for a type that safetensors does not have.
ONNX_LIGHT_WEIGHTS_API const char* DtypeName(int32_t type);

// Takes the whole file, and reads none of its data. Throws for any breach of the format's rules.
ONNX_LIGHT_WEIGHTS_API SafetensorsHeader ParseSafetensorsHeader(std::string_view file);

}  // namespace ONNX_LIGHT_NAMESPACE::weights
