// How strings and arrays sit in a message: one pointer each, which is null while they are unused.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "onnxlight/system/config.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The low bits of a string's slot tell where it lives.
enum StringPlace : uint8_t {
  kStringOnHeap,        // new made it.
  kStringBeforeOrigin,  // In a block; its origin follows it.
  kStringInHugeBlock,   // Such a block is aligned to its size, which spares the origin.
  kStringDeferred,      // See deferred_string.h.
};
inline constexpr uintptr_t kStringPlaceBits = 3;

// Where the string of a slot is, or will be.
inline std::string* AddressOfString(void* slot) {
  return reinterpret_cast<std::string*>(static_cast<char*>(slot) -
                                        (reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits));
}

// Makes the string on the first call, which may throw std::bad_alloc. Threads may call it at once.
ONNX_LIGHT_PROTO_API std::string* DeferredStringAt(void* slot);

inline std::string* StringAt(void* slot) {
  const bool deferred = (reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits) == kStringDeferred;
  return deferred ? DeferredStringAt(slot) : AddressOfString(slot);
}

// Turns the string of a slot into one that delete can free.
ONNX_LIGHT_PROTO_API std::string* DetachString(void* slot);

// Any of the arguments that protobuf's string setters take.
class StringArg {
 public:
  StringArg(std::string&& text) : view_(text), movable_(&text) {}
  StringArg(const char* text, size_t size) : view_(text, size) {}
  template <class T, std::enable_if_t<std::is_convertible_v<const T&, std::string_view>, int> = 0>
  StringArg(const T& text) : view_(ViewOf(text)) {}
  // The scratch string lives until the end of the caller's statement.
  template <class T, std::enable_if_t<!std::is_convertible_v<const T&, std::string_view> &&
                                          std::is_convertible_v<const T&, std::string>,
                                      int> = 0>
  StringArg(const T& text, std::string&& scratch = {}) : StringArg(Fill(scratch, text)) {}

  ONNX_LIGHT_PROTO_API void AssignTo(std::string& target) const;
  std::string_view view() const { return view_; }
  std::string* movable() const { return movable_; }

 private:
  static std::string_view ViewOf(std::string_view text) { return text; }
  static std::string&& Fill(std::string& scratch, std::string text) {
    scratch = std::move(text);
    return std::move(scratch);
  }

  std::string_view view_;
  std::string* movable_ = nullptr;
};

// Comes before the elements of a repeated field.
struct alignas(8) ArrayHeader {
  static constexpr uint32_t kInBlock = 1U << 31;
  static constexpr int kOriginBits = 19;

  uint32_t capacity() const {
    return (place & kInBlock) != 0 ? (place & ~kInBlock) >> kOriginBits : place;
  }

  uint32_t size;
  // On the heap, the capacity. In a block: kInBlock, the capacity, and the origin in the low bits.
  uint32_t place;
};

// The untyped part of both repeated containers. Elements are scalars or pointers.
struct ONNX_LIGHT_PROTO_API Array {
  int size() const { return header != nullptr ? static_cast<int>(header->size) : 0; }
  int capacity() const { return header != nullptr ? static_cast<int>(header->capacity()) : 0; }
  template <class T>
  T* data() const {
    return header != nullptr ? reinterpret_cast<T*>(header + 1) : nullptr;
  }
  void set_size(int count) const {
    if (header != nullptr) header->size = static_cast<uint32_t>(count);
  }

  // Grows at least twofold. Throws past 2^31 - 1 elements.
  // `fills` says that the elements up to `wanted` are about to be written.
  void Grow(uint64_t wanted, size_t width, bool fills = false);
  void Reserve(int64_t wanted, size_t width) {
    if (wanted > capacity()) Grow(static_cast<uint64_t>(wanted), width);
  }
  // Closes the gap of `count` elements at `start`.
  void Remove(int start, int count, size_t width) const noexcept;
  void Free() noexcept;

  // For arrays of pointers. `type` is that of the messages, or null for strings.
  void* AddNew(const MessageTable* type);
  void AppendCopies(const Array& other, const MessageTable* type);
  void DeleteElements(int start, int count, const MessageTable* type) const noexcept;

  ArrayHeader* header = nullptr;
};

[[noreturn]] ONNX_LIGHT_PROTO_API void ThrowBadIndex(int index, int size);

// The members of a oneof share this.
union alignas(8) OneofSlot {
  uint64_t bits;
  void* pointer;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
