// A std::string that is too long for its own buffer needs a malloc and a free, which cost more than
// all else that a parse does for it. So a parse or copy leaves such characters in its block, and
// the string is made when somebody first asks for it. Serializing, copying and comparing never do.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The characters directly follow. They stay as they are, since one thread may be reading them while
// another makes the string.
struct DeferredString {
  // Shorter strings need no malloc, and for longer ones it is a small part of the work.
  static constexpr size_t kShortest = 16;
  static constexpr size_t kLongest = UINT8_MAX;

  // From kClaimed up, a thread is making the string.
  enum State : uint8_t { kPending, kMade, kClaimed };

  static bool IsAt(const void* slot) {
    return (reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits) == kStringDeferred;
  }
  static DeferredString& At(void* slot) {
    return *reinterpret_cast<DeferredString*>(static_cast<char*>(slot) - kStringDeferred);
  }

  bool IsMade() const { return state.load(std::memory_order_acquire) == kMade; }
  std::string* text() { return reinterpret_cast<std::string*>(room); }
  char* characters() { return reinterpret_cast<char*>(this + 1); }

  unsigned char room[sizeof(std::string)];
  std::atomic<uint8_t> state{kPending};
  uint8_t size;
  uint16_t origin;  // 0 in a huge block.
};

// The characters of a slot's string, which this does not make.
ONNX_LIGHT_ALWAYS_INLINE std::string_view TextAt(void* slot) {
  if (DeferredString::IsAt(slot)) {
    DeferredString& deferred = DeferredString::At(slot);
    if (!deferred.IsMade()) [[likely]]
      return {deferred.characters(), deferred.size};
  }
  return *AddressOfString(slot);
}

// Empties a slot's string without allocating.
inline void ClearString(void* slot) noexcept {
  if (DeferredString::IsAt(slot) && !DeferredString::At(slot).IsMade()) {
    DeferredString::At(slot).size = 0;
  } else {
    AddressOfString(slot)->clear();
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
