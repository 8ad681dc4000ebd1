// What the passes that write share: storing numbers and short texts in memory that has the room.
#pragma once

#include <cstdint>
#include <cstring>

#include "onnxlight/wire/field_access.h"
#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

inline constexpr size_t kVarintBatch = 32;

// Numbers in tensors are too random for a branch on the size of each varint. Nearly all fit in 32
// bits, so the loops over a batch work on such lanes, for which compilers use vector instructions.

// Returns false if a value does not fit.
inline bool NarrowBatch(const int64_t* __restrict values, int32_t* __restrict narrow) {
  uint64_t outside = 0;
  for (size_t i = 0; i < kVarintBatch; ++i) {
    narrow[i] = static_cast<int32_t>(values[i]);
    outside |= static_cast<uint64_t>(values[i]) + 0x80000000;
  }
  return outside >> 32 == 0;
}

// A negative number takes ten bytes.
ONNX_LIGHT_ALWAYS_INLINE int32_t NarrowVarintSize(int32_t value) {
  return 1 + (value >= 1 << 7) + (value >= 1 << 14) + (value >= 1 << 21) + (value >= 1 << 28) +
         (value >> 31 & 9);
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

  // These store 10 bytes for each varint, whatever its size.
  ONNX_LIGHT_NOINLINE static Position Batch(Position at, const int32_t* values) {
    int32_t sizes[kVarintBatch];
    uint32_t heads[2 * kVarintBatch];  // The first 8 bytes of each.
    for (size_t i = 0; i < kVarintBatch; ++i) {
      const int32_t size = sizes[i] = NarrowVarintSize(values[i]);
      uint32_t bits = static_cast<uint32_t>(values[i]);
      bits = (bits & 0x3FFF) | (bits & 0x0FFFC000) << 2;
      bits += bits & 0x3F803F80;
      heads[2 * i] = bits | (size > 1 ? 0x80U : 0) | (size > 2 ? 0x8000U : 0) |
                     (size > 3 ? 0x800000U : 0) | (size > 4 ? 0x80000000U : 0);
      // In a negative number, the sign supplies the rest, with the continuation bits.
      heads[2 * i + 1] = static_cast<uint32_t>(values[i] >> 28);
    }
    ONNX_LIGHT_UNROLL(4)
    for (size_t i = 0; i < kVarintBatch; ++i) {
      std::memcpy(at, heads + 2 * i, 8);
      Access<uint16_t>::Set(at + 8, 0x01FF);
      at += sizes[i];
    }
    return at;
  }
  ONNX_LIGHT_NOINLINE static Position Batch(Position at, const int64_t* values) {
    for (size_t i = 0; i < kVarintBatch; ++i) {
      const auto value = static_cast<uint64_t>(values[i]);
      const size_t size = VarintSize(value);
      uint64_t bits = (value & 0x000000000FFFFFFF) | (value & 0x00FFFFFFF0000000) << 4;
      bits = (bits & 0x00003FFF00003FFF) | (bits & 0x0FFFC0000FFFC000) << 2;
      bits += bits & 0x3F803F803F803F80;
      Access<uint64_t>::Set(at, bits | kContinuations[size]);
      Access<uint16_t>::Set(at + 8, static_cast<uint16_t>(value >> 56 | 0x100));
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
