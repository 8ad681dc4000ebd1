// Finds the extent of a field on the wire without knowing its schema.
#pragma once

#include <cstdint>

#include "onnxlight/wire/varint.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

ONNX_LIGHT_ALWAYS_INLINE Cursor ReadVarint(Cursor p, Cursor end, uint64_t& value,
                                           int longest = kLongestVarint) {
  if (p != end && *p < 0x80) [[likely]] {
    value = *p;
    return p + 1;
  }
  return ReadLongVarint(p, end, value, longest);
}

// Moves `p` past a length and returns the end of what it counts, or null if that is not there.
ONNX_LIGHT_ALWAYS_INLINE Cursor ReadBody(Cursor& p, Cursor end) {
  uint64_t length = 0;
  if (p != end && *p < 0x80) [[likely]] {
    length = *p++;
  } else if (p = ReadLength(p, end, length); p == nullptr) {
    return nullptr;
  }
  return length <= static_cast<uint64_t>(end - p) ? p + length : nullptr;
}

struct Record {
  enum Status : uint8_t {
    kWhole,
    kBodyCut,  // The tag and the length are there, but not all that the length counts.
    kCut,
    kMalformed,
  };

  uint32_t number() const { return tag >> 3; }
  WireType wire_type() const { return static_cast<WireType>(tag & 7); }

  Status status = kCut;
  uint32_t tag = 0;
  uint64_t value = 0;  // The number, the fixed bits or the length.
  Cursor body = nullptr;
  Cursor end = nullptr;
  const char* fault = nullptr;  // Set for kMalformed.
};

// Reads one tag with its value. A group's start and end are each a record of their own.
// `lenient` lets tags and lengths have 10 bytes, as protoc does when it guesses what bytes hold.
Record ReadRecord(Cursor p, Cursor end, bool lenient = false);

// The same, but a group counts with all that is in it. Its end tag is not checked.
Record ReadRecordOrGroup(Cursor p, Cursor end);

}  // namespace ONNX_LIGHT_NAMESPACE::wire
