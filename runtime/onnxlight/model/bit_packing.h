// Reads and writes the values in raw_data, which form one stream of bits, lowest first. Internal to
// onnxlight.
#pragma once

#include <cstdint>
#include <cstring>

#include "onnxlight/model/data_type.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

// A complex element is two values.
inline unsigned ValueBits(const DataTypeInfo& info) {
  return info.category == Category::kComplex ? info.bits / 2U : info.bits;
}

inline uint64_t LowBits(uint64_t value, unsigned bits) {
  return bits < 64 ? value & ((uint64_t{1} << bits) - 1) : value;
}

inline uint64_t GetBits(const char* data, uint64_t index, unsigned bits) {
  const auto shift = static_cast<unsigned>(index * bits % 8);
  uint64_t word = 0;
  std::memcpy(&word, data + index * bits / 8, (shift + bits + 7) / 8);
  return LowBits(word >> shift, bits);
}

// The bits must be zero before.
inline void PutBits(char* data, uint64_t index, unsigned bits, uint64_t value) {
  const auto shift = static_cast<unsigned>(index * bits % 8);
  char* place = data + index * bits / 8;
  const uint64_t word = LowBits(value, bits) << shift | static_cast<uint8_t>(*place);
  std::memcpy(place, &word, (shift + bits + 7) / 8);
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
