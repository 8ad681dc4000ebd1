// What the passes that write share: storing numbers and short texts in memory that has the room.
#pragma once

#include <cstdint>
#include <cstring>

#include "onnxlight/wire/field_access.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr size_t kVarintBatch = 32;

// Compares and adds 32-bit lanes, which the compiler does with vector instructions.
template <class T>
void MeasureBatch(const T* __restrict values, uint8_t* __restrict sizes) {
  T high_bits = 0;
  for (size_t i = 0; i < kVarintBatch; ++i) {
    const auto low = static_cast<int32_t>(values[i]);
    if constexpr (sizeof(T) == 8) high_bits |= values[i];
    sizes[i] = static_cast<uint8_t>(1 + (low >= 1 << 7) + (low >= 1 << 14) + (low >= 1 << 21) +
                                    (low >= 1 << 28) + (low >> 31 & 9));
  }
  if (high_bits >> 31 == 0) return;
  for (size_t i = 0; i < kVarintBatch; ++i) {
    sizes[i] = static_cast<uint8_t>(VarintSize(static_cast<uint64_t>(values[i])));
  }
}

class ByteWriter {
 public:
  using Position = uint8_t*;
  static constexpr bool kNeedsOrder = true;

  // What may be written between two checkpoints, or inside a field with a one-byte length.
  static constexpr size_t kShortBytes = 256;
  static constexpr size_t kSlack = kShortBytes + kVarintBatch * kLongestVarint;

  static Position Varint(Position at, uint64_t value) {
    if (value >= 0x80) [[unlikely]]
      return WriteVarint(at, value);
    *at = static_cast<uint8_t>(value);
    return at + 1;
  }
  static Position StretchedVarint(Position at, uint64_t value, size_t width) {
    return WriteStretchedVarint(at, value, width);
  }

  // Has no branch on the size of a varint, and stores 10 bytes whatever it is.
  template <class T>
  static Position Batch(Position at, const T* values) {
    uint8_t sizes[kVarintBatch];
    MeasureBatch(values, sizes);
    uint64_t spread[kVarintBatch];
    for (size_t i = 0; i < kVarintBatch; ++i) {
      const auto value = static_cast<uint64_t>(int64_t{values[i]});
      uint64_t bits = (value & 0x000000000FFFFFFF) | (value & 0x00FFFFFFF0000000) << 4;
      bits = (bits & 0x00003FFF00003FFF) | (bits & 0x0FFFC0000FFFC000) << 2;
      spread[i] = bits + (bits & 0x3F803F803F803F80);
    }
    for (size_t i = 0; i < kVarintBatch; ++i) {
      const size_t size = sizes[i];
      const auto last =
          static_cast<uint16_t>(static_cast<uint64_t>(int64_t{values[i]}) >> 56 | 0x100);
      Access<uint64_t>::Set(at, spread[i] | kContinuations[size]);
      Access<uint16_t>::Set(at + 8, last);
      at += size;
    }
    return at;
  }

 protected:
  // Names are short, and a call of memcpy costs more than their bytes do.
  ONNX_LIGHT_ALWAYS_INLINE static void CopyShort(uint8_t* to, const char* from, size_t size) {
    if (size >= 16) {
      for (size_t i = 0; i + 16 < size; i += 16) std::memcpy(to + i, from + i, 16);
      std::memcpy(to + size - 16, from + size - 16, 16);
    } else if (size >= 8) {
      std::memcpy(to, from, 8);
      std::memcpy(to + size - 8, from + size - 8, 8);
    } else if (size >= 4) {
      std::memcpy(to, from, 4);
      std::memcpy(to + size - 4, from + size - 4, 4);
    } else if (size != 0) {
      to[0] = static_cast<uint8_t>(from[0]);
      to[size / 2] = static_cast<uint8_t>(from[size / 2]);
      to[size - 1] = static_cast<uint8_t>(from[size - 1]);
    }
  }

 private:
  // The continuation bits in the first 8 bytes of a varint of each size.
  static constexpr uint64_t kContinuations[] = {0,
                                                0,
                                                0x80,
                                                0x8080,
                                                0x808080,
                                                0x80808080,
                                                0x8080808080,
                                                0x808080808080,
                                                0x80808080808080,
                                                0x8080808080808080,
                                                0x8080808080808080};
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
