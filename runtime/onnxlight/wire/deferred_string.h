// A std::string that is too long for its own buffer needs a malloc and a free, which cost more than
// all else that a parse does for it. So a parse or copy leaves such characters in its block, and
// the string is made when somebody first asks for it. Serializing, copying and comparing never do.
//
// The string takes the place of the characters. If a TextReader may be looking at them just then,
// they stay, and the string is made on the heap.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "onnxlight/system/address_lock.h"
#include "onnxlight/wire/block.h"
#include "onnxlight/wire/slots.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The head of a deferred string. Its characters, and later its std::string, directly follow.
struct alignas(8) DeferredString {
  // Shorter strings need no malloc, and for longer ones it is a small part of the work.
  static constexpr size_t kShortest = 16;
  static constexpr size_t kLongest = UINT8_MAX;

  // A string that was made on the heap.
  struct Displaced {
    std::string text;
    uint32_t origin;
  };

  // The state is the address of a Displaced, or else one of these flags, a byte with the size while
  // it is pending, and two with the origin. That is 0 in a huge block.
  static constexpr uintptr_t kPending = 1;
  static constexpr uintptr_t kMadeInPlace = 2;
  static uintptr_t StateOf(uintptr_t flag, size_t size, uint32_t origin) {
    return flag | size << 8 | uintptr_t{origin} << 16;
  }
  static uint8_t SizeIn(uintptr_t state) { return static_cast<uint8_t>(state >> 8); }
  static uint32_t OriginIn(uintptr_t state) { return static_cast<uint32_t>(state >> 16); }
  static Displaced* DisplacedIn(uintptr_t state) {
    return reinterpret_cast<Displaced*>(state);  // NOLINT(*-no-int-to-ptr)
  }

  // The bytes of its block that one with `size` characters takes.
  static constexpr size_t Footprint(size_t size) {
    return sizeof(DeferredString) + ((std::max)(size, sizeof(std::string)) + 7) / 8 * 8;
  }

  static bool IsAt(const void* slot) {
    return (reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits) == kStringDeferred;
  }
  static DeferredString& At(void* slot) {
    return reinterpret_cast<DeferredString*>(static_cast<char*>(slot) - kStringDeferred)[-1];
  }

  uintptr_t Load() const { return state.load(std::memory_order_acquire); }
  char* body() { return reinterpret_cast<char*>(this + 1); }
  // For a state that is pending.
  AddressLock& LockIn(uintptr_t loaded) { return *BlockOfString(body(), OriginIn(loaded))->lock; }
  // For a state that is not pending.
  std::string* MadeIn(uintptr_t loaded) {
    if ((loaded & kMadeInPlace) != 0) [[likely]]
      return reinterpret_cast<std::string*>(body());
    return &DisplacedIn(loaded)->text;
  }

  std::atomic<uintptr_t> state;
};

// Gives the characters of slots' strings, without making any.
class TextReader {
 public:
  // The view lasts until the next call, or the end of this reader.
  ONNX_LIGHT_ALWAYS_INLINE std::string_view At(void* slot) {
    if (!DeferredString::IsAt(slot)) return *AddressOfString(slot);
    DeferredString& deferred = DeferredString::At(slot);
    while (true) {
      const uintptr_t state = deferred.Load();
      if ((state & DeferredString::kPending) == 0) return *deferred.MadeIn(state);
      AddressLock& lock = deferred.LockIn(state);
      if (lock_.Holds(lock)) [[likely]]
        return {deferred.body(), DeferredString::SizeIn(state)};
      lock_.MoveTo(lock);  // The string may have been made meanwhile, so look again.
    }
  }

 private:
  AddressReadLock lock_;
};

// The size of a slot's string, which this does not make.
ONNX_LIGHT_ALWAYS_INLINE size_t SizeOfString(void* slot) {
  if (!DeferredString::IsAt(slot)) return AddressOfString(slot)->size();
  DeferredString& deferred = DeferredString::At(slot);
  const uintptr_t state = deferred.Load();
  if ((state & DeferredString::kPending) != 0) [[likely]]
    return DeferredString::SizeIn(state);
  return deferred.MadeIn(state)->size();
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
