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
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

struct alignas(8) Block {
  std::atomic<int32_t> live;
};

inline Block* BlockOf(void* object, uint32_t origin) {
  return reinterpret_cast<Block*>(static_cast<char*>(object) - size_t{origin} * 8);
}

// The low bits of a string's slot.
enum StringPlace : uint8_t {
  kStringOnHeap,
  kStringBeforeOrigin,  // Its origin follows it.
  kStringInHugeBlock,   // Such a block is aligned to its size, which spares the origin.
};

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

  Message* NewMessage(const MessageTable& table) {
    MakeRoom(table.size);
    PrefetchNeighbours(next_);
    Message* message = table.construct(next_);
    Internals::Origin(*message) = Take(table.size);
    return message;
  }

  // Returns the slot of a copy of `text`.
  void* NewString(std::string_view text) {
    MakeRoom(kStringSize + 8);
    if (text.size() >= 16) {
      Charge(text.size() + 16);
      if ((heap_credit_ -= static_cast<ptrdiff_t>(text.size()) + 16) < 0) {
        if (text.size() >= kLargeString) return NewLargeString(text);
        PrepareHeap();
      }
    }
    char* place = next_;
    new (place) std::string(text.data(), text.size());
    if (huge_) {
      Take(kStringSize);
      return place + kStringInHugeBlock;
    }
    const uint32_t origin = Take(kStringSize + 8);
    std::memcpy(place + kStringSize, &origin, sizeof origin);
    return place + kStringBeforeOrigin;
  }

  // Makes room in `array` for `extra` more elements.
  void Reserve(Array& array, uint64_t extra, size_t width);

  static constexpr size_t kStringSize = (sizeof(std::string) + 7) / 8 * 8;

 private:
  static constexpr size_t kLargestArray = 256;

  void MakeRoom(size_t size) {
    if (static_cast<size_t>(end_ - next_) < size) StartBlock(size);
  }
  // Claims the room at next_, and returns its origin.
  uint32_t Take(size_t size) {
    const auto origin = static_cast<uint32_t>((next_ - block_) / 8);
    next_ += size;
    ++objects_;
    return origin;
  }
  void StartBlock(size_t least);
  void PrepareHeap();
  // From the size that malloc maps on its own, a copy costs less than its page faults.
  static constexpr size_t kLargeString = size_t{128} << 10;
  void* NewLargeString(std::string_view text);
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
  void FreeMessage(Message* message, const MessageTable& table);
  // Leaves the slot dangling.
  void FreeField(Message& message, const FieldEntry& field);
  void FreeFields(Message& message, const MessageTable& table);
  // `type` is null for strings.
  void FreeElements(void* const* slots, size_t count, const MessageTable* type);

 private:
  void FreeStringInline(void* slot);
  // The first 32, which for most messages are all.
  void FreeFirstFields(Message& message, const MessageTable& table);
  void MoveTo(Block* block) noexcept;

  Block* block_ = nullptr;
  int32_t objects_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE::wire
