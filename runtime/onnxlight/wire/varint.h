// The primitives of the wire format.
#pragma once

#include <bit>
#include <cstdint>
#include <string>

#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

using Cursor = const uint8_t*;

inline constexpr int kLongestVarint = 10;
inline constexpr int kLongestTag = 5;

// Returns the position after the varint, or null if it passes `end` or `longest` bytes.
// Bits that do not fit are dropped, as libprotobuf drops them.
inline Cursor ReadLongVarint(Cursor p, Cursor end, uint64_t& value, int longest = kLongestVarint) {
  value = 0;
  for (int shift = 0; shift < 7 * longest && p != end; shift += 7) {
    value |= uint64_t{*p & 0x7FU} << shift;
    if (*p++ < 0x80) return p;
  }
  return nullptr;
}

// libprotobuf takes 5 bytes at most. A length that needs more, being over 32 GiB, may have more.
inline Cursor ReadLength(Cursor p, Cursor end, uint64_t& length) {
  const Cursor next = ReadLongVarint(p, end, length, 9);
  return next != nullptr && next - p > 5 && length >> 35 == 0 ? nullptr : next;
}

inline size_t VarintSize(uint64_t value) {
  return (static_cast<size_t>(std::bit_width(value | 1)) * 9 + 64) / 64;
}

inline uint8_t* WriteVarint(uint8_t* p, uint64_t value) {
  for (; value >= 0x80; value >>= 7) *p++ = static_cast<uint8_t>(value | 0x80);
  *p++ = static_cast<uint8_t>(value);
  return p;
}

// Writes exactly `width` bytes, which is at least VarintSize(value).
inline uint8_t* WriteStretchedVarint(uint8_t* p, uint64_t value, size_t width) {
  for (; width > 1; --width, value >>= 7) *p++ = static_cast<uint8_t>(value | 0x80);
  *p++ = static_cast<uint8_t>(value);
  return p;
}

inline void AppendVarint(std::string& out, uint64_t value) {
  uint8_t bytes[kLongestVarint];
  out.append(reinterpret_cast<char*>(bytes),
             static_cast<size_t>(WriteVarint(bytes, value) - bytes));
}

// From the number on the wire to the bits in memory, of which the field's width is kept.
inline uint64_t DecodeVarint(Type type, uint64_t value) {
  if (type <= Type::kUint64) return value;
  if (type == Type::kBool) return value != 0 ? 1 : 0;
  if (type == Type::kEnum) return value;
  if (type == Type::kSint32) value = static_cast<uint32_t>(value);
  return (value >> 1) ^ (0 - (value & 1));
}

inline uint64_t EncodeVarint(Type type, uint64_t bits) {
  if (type == Type::kInt32 || type == Type::kEnum || type == Type::kSint32) {
    bits = static_cast<uint64_t>(int64_t{static_cast<int32_t>(bits)});
  }
  const bool zigzag = type == Type::kSint32 || type == Type::kSint64;
  return zigzag ? (bits << 1) ^ (0 - (bits >> 63)) : bits;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
