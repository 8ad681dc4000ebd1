#include "onnxlight/wire/arena.h"

#include <algorithm>
#include <memory>

#include "onnxlight/wire/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Keeps a block alive while it is being filled and its count is not yet known.
constexpr int32_t kStillFilling = 1 << 30;
constexpr size_t kLargestHeapBlock = size_t{64} << 10;
// Only a message that has come this far pays for huge pages.
constexpr size_t kHugeBlocksFrom = size_t{1} << 20;

void Subtract(Block* block, int32_t count) noexcept {
  if (block->live.fetch_sub(count, std::memory_order_acq_rel) == count) std::free(block);
}

template <class T>
void Destroy(void* object) {
  static_cast<T*>(object)->~T();
}

}  // namespace

void Arena::StartBlock(size_t least) {
  Retire();
  const bool huge = total_size_ >= kHugeBlocksFrom;
  const size_t size = huge ? kHugePage : std::max(next_size_, least + sizeof(Block));
  Charge(size);
  block_ = static_cast<char*>(huge ? AllocateBuffer(size) : std::malloc(size));
  if (block_ == nullptr) throw std::bad_alloc();
  new (block_) Block{kStillFilling};
  next_ = block_ + sizeof(Block);
  end_ = block_ + size;
  huge_ = huge;
  total_size_ = std::min(total_size_ + size, kHugeBlocksFrom);
  next_size_ = std::min(size * 2, kLargestHeapBlock);
}

// The characters of long strings come from malloc, which takes fresh memory a page fault at a time.
// Mapping its next pages with one call is faster.
void Arena::PrepareHeap() {
  constexpr size_t kStep = size_t{112} << 10;  // Below the size that malloc maps on its own.
  heap_credit_ = kStep;
  if (!huge_) return;
  const std::unique_ptr<void, FreeBuffer> next(std::malloc(kStep));
  if (next) os::AdviseWillFill(next.get(), kStep);
}

void Arena::Retire() noexcept {
  if (block_ != nullptr) Subtract(reinterpret_cast<Block*>(block_), kStillFilling - objects_);
  block_ = next_ = end_ = nullptr;
  objects_ = 0;
}

void Releaser::Flush() noexcept {
  if (objects_ != 0) Subtract(block_, objects_);
  objects_ = 0;
}

void Releaser::FreeString(void* slot) {
  std::string* text = StringAt(slot);
  const uintptr_t place = reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits;
  if (place == kStringOnHeap) {
    delete text;
    return;
  }
  Destroy<std::string>(text);
  uint32_t origin = 0;
  if (place == kStringInHugeBlock) {
    origin = reinterpret_cast<uintptr_t>(text) % kHugePage / 8;
  } else {
    std::memcpy(&origin, reinterpret_cast<char*>(text) + Arena::kStringSize, sizeof origin);
  }
  Release(BlockOf(text, origin));
}

void Releaser::FreeArray(ArrayHeader* header) {
  if ((header->place & ArrayHeader::kInBlock) == 0) return std::free(header);
  Release(BlockOf(header, header->place % (1U << ArrayHeader::kOriginBits)));
}

// Generated classes are final, and their destructors do no more than this.
void Releaser::FreeMessage(Message* message, const MessageTable& table) {
  FreeFields(*message, table);
  const uint32_t origin = Internals::Origin(*message);
  if (origin == 0) return ::operator delete(message);
  Release(BlockOf(message, origin));
}

void Releaser::FreeElements(void* const* slots, size_t count, const MessageTable* type) {
  for (size_t i = 0; i < count; ++i) {
    if (type == nullptr) {
      FreeString(slots[i]);
    } else {
      FreeMessage(static_cast<Message*>(slots[i]), *type);
    }
  }
}

[[gnu::always_inline]] inline void Releaser::FreeSlot(void* slot, const FieldEntry& field) {
  void* pointer = *static_cast<void**>(slot);
  if (pointer == nullptr) return;
  switch (field.storage) {
    case Storage::kScalar:
      return;
    case Storage::kString:
      return FreeString(pointer);
    case Storage::kBlob:
      return Destroy<utils::ByteSpan>(slot);
    case Storage::kMessage:
      return FreeMessage(static_cast<Message*>(pointer), field.message());
    case Storage::kMap:
      return field.map().clear(slot);
    case Storage::kRepeatedString:
    case Storage::kRepeatedMessage: {
      const Array& array = *static_cast<Array*>(slot);
      FreeElements(array.data<void*>(), array.header->size, ElementTypeOf(field));
      [[fallthrough]];
    }
    case Storage::kRepeatedScalar:
      return FreeArray(static_cast<ArrayHeader*>(pointer));
  }
}

void Releaser::FreeField(Message& message, const FieldEntry& field) {
  if (field.storage != Storage::kScalar) FreeSlot(SlotOf(message, field), field);
}

void Releaser::FreeFields(Message& message, const MessageTable& table) {
  PrefetchNeighbours(&message);
  ForEachField(message, table, kOwningFields, [&](const FieldEntry& field) {
    if (field.storage != Storage::kScalar) FreeSlot(SlotOf(message, field), field);
  });
  delete std::exchange(Internals::Unknown(message), nullptr);
}

std::string* DetachString(void* slot) {
  if (slot == StringAt(slot)) return StringAt(slot);
  auto* detached = new std::string(std::move(*StringAt(slot)));
  Releaser().FreeString(slot);
  return detached;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
