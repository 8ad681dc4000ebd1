// What zip archives need of zlib. In a build without it, both throw utils::UnsupportedError.
#pragma once

#include <cstdint>
#include <string_view>

#include "onnxlight/wire/streams.h"

namespace ONNX_LIGHT_NAMESPACE::workbench {

// `before` is the checksum of the bytes that come before these.
uint32_t Crc32(std::string_view bytes, uint32_t before = 0);
// Throws unless the raw deflate stream gives exactly `size` bytes.
utils::MemoryRange Inflate(std::string_view packed, uint64_t size);

}  // namespace ONNX_LIGHT_NAMESPACE::workbench
