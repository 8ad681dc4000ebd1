#include "onnxlight/wire/arena.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "onnxlight/system/os.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Keeps a block alive while it is being filled and its count is not yet known.
constexpr int32_t kStillFilling = 1 << 30;
constexpr size_t kLargestHeapBlock = size_t{64} << 10;
// Only a message that has come this far pays for huge pages.
constexpr size_t kHugeBlocksFrom = size_t{1} << 20;

void Subtract(Block* block, int32_t count) noexcept {
  if (block->live.fetch_sub(count, std::memory_order_acq_rel) == count) FreeBuffer()(block);
}

template <class T>
void Destroy(void* object) {
  static_cast<T*>(object)->~T();
}

}  // namespace

void Arena::Reserve(Array& array, uint64_t extra, size_t width) {
  if (array.header == nullptr && extra * width <= kLargestArray) {
    const auto bytes = sizeof(ArrayHeader) + static_cast<size_t>(AlignUp(extra * width, 8));
    MakeRoom(bytes);
    array.header = reinterpret_cast<ArrayHeader*>(next_);
    const uint32_t capacity = static_cast<uint32_t>(extra) << ArrayHeader::kOriginBits;
    *array.header = {0, ArrayHeader::kInBlock | capacity | Take(bytes)};
  } else if (const uint64_t wanted = array.size() + extra;
             std::cmp_greater(wanted, array.capacity())) {
    Charge(std::max<uint64_t>(extra, array.capacity()) * width);
    array.Grow(wanted, width);
  }
}

void Arena::StartBlock(size_t least) {
  Retire();
  const bool huge = total_size_ >= kHugeBlocksFrom;
  const size_t size = huge ? kHugePage : std::max(next_size_, least + sizeof(Block));
  Charge(size);
  block_ = static_cast<char*>(AllocateBuffer(size));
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
  void* next = std::malloc(kStep);
  if (next != nullptr) os::AdviseWillFill(next, kStep);
  std::free(next);
}

void* Arena::NewLargeString(std::string_view text) {
  heap_credit_ = 0;
  std::string bytes;
  ReserveToFill(bytes, text.size());
  bytes.append(text);
  void* made = NewString("");
  StringAt(made)->swap(bytes);
  return made;
}

void Arena::Retire() noexcept {
  if (block_ != nullptr) Subtract(reinterpret_cast<Block*>(block_), kStillFilling - objects_);
  block_ = next_ = end_ = nullptr;
  objects_ = 0;
}

ONNX_LIGHT_NOINLINE void Releaser::MoveTo(Block* block) noexcept {
  if (objects_ != 0) Subtract(block_, objects_);
  block_ = block;
  objects_ = 0;
}

ONNX_LIGHT_ALWAYS_INLINE void Releaser::FreeStringInline(void* slot) {
  std::string* text = StringAt(slot);
  const auto address = reinterpret_cast<uintptr_t>(slot);
  if ((address & kStringPlaceBits) != kStringInHugeBlock) return FreeString(slot);
  Destroy<std::string>(text);
  Release(reinterpret_cast<Block*>(static_cast<char*>(slot) - address % kHugePage));
}

ONNX_LIGHT_NOINLINE void Releaser::FreeString(void* slot) {
  std::string* text = StringAt(slot);
  const uintptr_t place = reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits;
  if (place == kStringOnHeap) {
    delete text;
    return;
  }
  Destroy<std::string>(text);
  uint32_t origin = reinterpret_cast<uintptr_t>(text) % kHugePage / 8;
  if (place == kStringBeforeOrigin) {
    std::memcpy(&origin, reinterpret_cast<char*>(text) + Arena::kStringSize, sizeof origin);
  }
  Release(BlockOf(text, origin));
}

void Releaser::FreeArray(ArrayHeader* header) {
  if ((header->place & ArrayHeader::kInBlock) == 0) return FreeBuffer()(header);
  Release(BlockOf(header, header->place % (1U << ArrayHeader::kOriginBits)));
}

void Releaser::FreeElements(void* const* slots, size_t count, const MessageTable* type) {
  if (type == nullptr) {
    for (size_t i = 0; i < count; ++i) FreeStringInline(slots[i]);
  } else {
    for (size_t i = 0; i < count; ++i) FreeMessage(static_cast<Message*>(slots[i]), *type);
  }
}

ONNX_LIGHT_NOINLINE void Releaser::FreeField(Message& message, const FieldEntry& field) {
  if (field.storage == Storage::kScalar || SlotAs<void*>(message, field) == nullptr) return;
  void* slot = SlotOf(message, field);
  void* pointer = *static_cast<void**>(slot);
  if (field.storage == Storage::kRepeatedString || field.storage == Storage::kRepeatedMessage) {
    const Array& array = *static_cast<Array*>(slot);
    FreeElements(array.data<void*>(), array.header->size, ElementTypeOf(field));
    return FreeArray(array.header);
  }
  if (field.storage == Storage::kRepeatedScalar)
    return FreeArray(static_cast<ArrayHeader*>(pointer));
  if (field.storage == Storage::kString) return FreeString(pointer);
  if (field.storage == Storage::kBlob) return Destroy<utils::ByteSpan>(slot);
  if (field.storage == Storage::kMap) return field.map().clear(slot);
  FreeMessage(static_cast<Message*>(pointer), field.message());
}

ONNX_LIGHT_ALWAYS_INLINE void Releaser::FreeFirstFields(Message& message,
                                                        const MessageTable& table) {
  const FieldEntry* const fields = table.fields;
  uint32_t bits = (*Internals::Bits(message) | table.masks[kOwningFields]) & ~table.scalar_mask;
  for (; bits != 0; bits &= bits - 1) {
    const FieldEntry& field = fields[LowestBit(bits)];
    void* pointer = SlotAs<void*>(message, field);
    if (pointer == nullptr) continue;
    if (field.storage == Storage::kString) {
      FreeStringInline(pointer);
    } else if (field.storage == Storage::kMessage) {
      FreeMessage(static_cast<Message*>(pointer), field.message());
    } else {
      FreeField(message, field);
    }
  }
}

ONNX_LIGHT_NOINLINE void Releaser::FreeFields(Message& message, const MessageTable& table) {
  ForEachField(message, table, kOwningFields,
               [&](const FieldEntry& field) { FreeField(message, field); });
  if (Internals::HasUnknown(message)) Internals::DropUnknown(message);
}

// Generated classes are final, and their destructors do no more than this.
ONNX_LIGHT_NOINLINE void Releaser::FreeMessage(Message* message, const MessageTable& table) {
  PrefetchNeighbours(message);
  if (table.Is(kHasManyFields) || Internals::HasUnknown(*message)) [[unlikely]] {
    FreeFields(*message, table);
  } else {
    FreeFirstFields(*message, table);
  }
  const uint32_t origin = Internals::Origin(*message);
  if (origin == 0) return ::operator delete(message);
  Release(BlockOf(message, origin));
}

std::string* DetachString(void* slot) {
  if (slot == StringAt(slot)) return StringAt(slot);
  auto* detached = new std::string(std::move(*StringAt(slot)));
  Releaser().FreeString(slot);
  return detached;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
