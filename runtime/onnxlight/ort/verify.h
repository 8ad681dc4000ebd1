// Checks an .ort file before anything is read from it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::ort {

// The version that is written, and the newest that is read.
inline constexpr int kFormatVersion = 6;
// FlatBuffers' offsets have 31 bits.
inline constexpr uint64_t kLargestFile = INT32_MAX - 1;

// Thrown inside a read. Each level that it passes adds its field to the path.
struct Damage {
  std::string cause;
  uint64_t offset = 0;
  std::string path;

  // `index` is -1 for a singular field.
  void AddLevel(std::string_view field, int64_t index);
};

// Throws Damage unless every offset stays inside the file, and reading it takes time and memory in
// proportion to its size. Returns an estimate of that memory, without the payloads. `file` is
// aligned to 8.
uint64_t Verify(std::string_view file, const ParseOptions& options);

}  // namespace ONNX_LIGHT_NAMESPACE::ort
