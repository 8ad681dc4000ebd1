#pragma once

#include <string>

#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// All of a file, mapped, or of a pipe.
inline utils::MemoryRange ReadAllBytes(const std::string& path) {
  utils::MmapFileStream file(path);
  if (utils::MemoryRange mapped; file.TakeRest(mapped)) return mapped;
  auto content = std::make_shared<std::string>();
  std::string buffer(size_t{64} << 10, '\0');
  while (const size_t count = file.Read(buffer.data(), buffer.size())) {
    content->append(buffer, 0, count);
  }
  return {*content, content};
}

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
