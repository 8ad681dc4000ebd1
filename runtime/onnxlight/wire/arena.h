// Parsing and copying place messages, strings and short arrays side by side in blocks. A block
// counts its live objects and is freed with the last, so each object can be moved to another
// parent, or deleted, on its own and on any thread.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <new>
#include <string>
#include <string_view>

#include "onnxlight/system/memory.h"
#include "onnxlight/wire/block.h"
#include "onnxlight/wire/deferred_string.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

struct OverBudget {};

// What is left of ParseOptions::max_memory_bytes.
class MemoryBudget {
 public:
  explicit MemoryBudget(int64_t limit) : limited_(limit > 0), left_(limit) {}
  void Spend(uint64_t bytes) {
    const auto amount = static_cast<int64_t>(bytes);
    if (limited_ && left_.fetch_sub(amount, std::memory_order_relaxed) < amount) throw OverBudget();
  }

 private:
  bool limited_;
  std::atomic<int64_t> left_;
};

// Allocates on one thread. What it made outlives it.
class Arena {
 public:
  explicit Arena(size_t first_block_size, MemoryBudget* budget = nullptr)
      : next_size_(first_block_size), budget_(budget) {}
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;
  ~Arena() { Retire(); }

  void Charge(uint64_t bytes) {
    if (budget_ != nullptr) budget_->Spend(bytes);
  }

  // The same, for what is about to come from malloc in a small piece.
  void ChargeHeap(size_t bytes) {
    Charge(bytes);
    if ((heap_credit_ -= static_cast<ptrdiff_t>(bytes)) < 0) RenewHeapCredit();
  }

  ONNX_LIGHT_ALWAYS_INLINE Message* NewMessage(const MessageTable& table) {
    MakeRoom(table.size);
    char* const place = next_;
    PrefetchNeighbours(place);
    Take(table.size);
    Message* message = table.construct(place);
    Internals::Origin(*message) = OriginOf(message);
    return message;
  }

  // Returns the slot of a copy of `text`.
  void* NewString(std::string_view text);
  // The same, where kPadding bytes after the text may be read. Copies of a fixed size need neither
  // calls nor branches.
  static constexpr size_t kPadding = 32;
  ONNX_LIGHT_ALWAYS_INLINE void* NewPaddedString(const char* text, size_t size) {
    constexpr size_t kMostOverhead = DeferredString::Footprint(0) + kPadding;
    char* const place = next_;
    if (size > DeferredString::kLongest || static_cast<size_t>(end_ - place) < size + kMostOverhead)
        [[unlikely]] {
      return NewString({text, size});
    }
    if (size < DeferredString::kShortest) {
      MakeShortString(place, text, size);
      return TakeString();
    }
    char* const characters = place + sizeof(DeferredString);
    size_t done = 0;
    do {
      std::memcpy(characters + done, text + done, kPadding);
      done += kPadding;
    } while (done < size);
    return TakeDeferred(size);
  }

  // Makes room in `array` for `extra` more elements.
  void Reserve(Array& array, uint64_t extra, size_t width);
  // Gives storage to an array that has none. `count * width` is at most kLargestArray.
  static constexpr size_t kLargestArray = 256;
  ONNX_LIGHT_ALWAYS_INLINE void StartArray(Array& array, size_t count, size_t width) {
    const size_t bytes = sizeof(ArrayHeader) + Rounded(count * width);
    MakeRoom(bytes);
    auto* const header = reinterpret_cast<ArrayHeader*>(next_);
    Take(bytes);
    const uint32_t capacity = static_cast<uint32_t>(count) << ArrayHeader::kOriginBits;
    *header = {0, ArrayHeader::kInBlock | capacity | OriginOf(header)};
    array.header = header;
  }

  static constexpr size_t kStringSize = (sizeof(std::string) + 7) / 8 * 8;

 private:
  static constexpr size_t Rounded(size_t size) { return (size + 7) / 8 * 8; }

  ONNX_LIGHT_FLATTEN static void MakeShortString(char* place, const char* padded, size_t size) {
    (new (place) std::string(padded, DeferredString::kShortest - 1))->erase(size);
  }

  void MakeRoom(size_t size) {
    if (static_cast<size_t>(end_ - next_) < size) [[unlikely]]
      StartBlock(size);
  }
  uint32_t OriginOf(const void* object) const {
    return static_cast<uint32_t>(static_cast<const char*>(object) - block_) / 8;
  }
  // These claim the room at next_. The last two return a slot.
  void Take(size_t size) {
    next_ += size;
    ++objects_;
  }
  ONNX_LIGHT_ALWAYS_INLINE void* TakeString() {
    char* const place = next_;
    if (huge_) {
      Take(kStringSize);
      return place + kStringInHugeBlock;
    }
    Take(kStringSize + 8);
    Access<uint32_t>::Set(place + kStringSize, OriginOf(place));
    return place + kStringBeforeOrigin;
  }
  ONNX_LIGHT_ALWAYS_INLINE void* TakeDeferred(size_t size) {
    char* const body = next_ + sizeof(DeferredString);
    const uint32_t origin = huge_ ? 0 : OriginOf(body);
    new (next_) DeferredString{DeferredString::StateOf(DeferredString::kPending, size, origin)};
    Take(DeferredString::Footprint(size));
    return body + kStringDeferred;
  }
  void StartBlock(size_t least);
  void RenewHeapCredit();
  void Retire() noexcept;

  char* next_ = nullptr;
  char* end_ = nullptr;
  char* block_ = nullptr;
  int32_t objects_ = 0;
  bool huge_ = false;
  ptrdiff_t heap_credit_ = 0;
  size_t next_size_;
  size_t total_size_ = 0;
  MemoryBudget* budget_;
};

// Frees objects. Neighbours in a block cost one atomic operation between them.
class Releaser {
 public:
  Releaser() = default;
  Releaser(const Releaser&) = delete;
  Releaser& operator=(const Releaser&) = delete;
  ~Releaser() { MoveTo(nullptr); }

  void Release(Block* block) {
    if (block != block_) [[unlikely]]
      MoveTo(block);
    ++objects_;
  }
  void FreeString(void* slot);
  void FreeArray(ArrayHeader* header);
  // Leaves the slot dangling.
  void FreeField(Message& message, const FieldEntry& field);
  void FreeFields(Message& message, const MessageTable& table);
  // `type` is null for strings.
  void FreeElements(void* const* slots, size_t count, const MessageTable* type);

 private:
  // Whether an object lies in the current block, as nearly all do.
  bool Holds(const void* object) const {
    return reinterpret_cast<uintptr_t>(object) - reinterpret_cast<uintptr_t>(block_) < size_;
  }
  void FreeStringInline(void* slot);
  void FreeMessageInline(Message* message, const MessageTable& table);
  // `chosen` has a bit for each of the first 32 fields.
  void FreeChosenFields(Message& message, const FieldEntry* fields, uint32_t chosen);
  void FreeEmptied(Message* message);
  void MoveTo(Block* block) noexcept;

  Block* block_ = nullptr;
  uintptr_t size_ = 0;
  int32_t objects_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
