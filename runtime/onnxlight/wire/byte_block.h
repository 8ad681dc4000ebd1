// The counted block behind a ByteSpan. Internal to the runtime.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

#include "onnxlight/wire/byte_span.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// Where the real bytes of a payload are, when a parse did not bring them.
struct PayloadNote {
  virtual ~PayloadNote() = default;
};

struct ByteBlock {
  enum Kind : uint8_t { kString, kBuffer, kBorrowed };

  // What few blocks have.
  struct Extras {
    std::vector<std::function<void()>> cleanups;
    std::shared_ptr<const PayloadNote> note;
    uint64_t skipped_size = 0;
  };

  explicit ByteBlock(Kind block_kind) : kind(block_kind) {}
  ~ByteBlock();

  static ByteBlock* Of(const utils::ByteSpan& span) { return span.block_; }
  // Gives the span a block if it has none.
  static Extras& ExtrasOf(utils::ByteSpan& span);
  static const Extras* FindExtras(const utils::ByteSpan& span) {
    return span.block_ != nullptr ? span.block_->extras.get() : nullptr;
  }

  bool IsUnique() const { return references.load(std::memory_order_acquire) == 1; }
  // Clean-ups and notes belong to the bytes as they are, so such a block is never written.
  bool IsWritable() const { return kind != kBorrowed && !extras && IsUnique(); }
  static bool IsWritableString(const ByteBlock* block) {
    return block != nullptr && block->kind == kString && block->IsWritable();
  }

  std::atomic<uint32_t> references{1};
  // DLPack exports, each of which also counts as a reference.
  std::atomic<uint32_t> leases{0};
  Kind kind;
  // A std::string* is in the caller's hands.
  bool exposed = false;
  // Its tensor's location came with the model, not from the program.
  bool from_data_file = false;
  // The bytes of a kString; for the other kinds, the copy that str() made.
  std::atomic<std::string*> text{nullptr};
  // What `text` points to, unless it was made by new.
  std::string own_text;
  std::string_view range;
  void* allocation = nullptr;  // What the range of a kBuffer lies in.
  std::shared_ptr<const void> owner;
  std::unique_ptr<Extras> extras;
};

// What the address of a buffer with this alignment is a multiple of, which is also the most memory
// that aligning it wastes.
inline uint64_t BufferAlignment(uint64_t alignment) {
  if ((alignment & (alignment - 1)) == 0) return alignment;
  return std::lcm(alignment, uint64_t{16});
}

// The size of the payload that skip_raw_data left out of this span, or 0.
inline uint64_t SkippedSize(const utils::ByteSpan& span) {
  const ByteBlock::Extras* extras = ByteBlock::FindExtras(span);
  return extras != nullptr ? extras->skipped_size : 0;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
