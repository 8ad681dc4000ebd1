#include "onnxlight/wire/arena.h"

#include <algorithm>
#include <memory>
#include <utility>

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

// Keeps a block alive while it is being filled and its count is not yet known.
constexpr int32_t kStillFilling = 1 << 30;
constexpr size_t kLargestHeapBlock = size_t{64} << 10;
static_assert(kLargestHeapBlock / 8 <= UINT16_MAX, "the origin of a DeferredString");
// Only a message that has come this far pays for huge pages.
constexpr size_t kHugeBlocksFrom = size_t{1} << 20;
// More than a small model has.
constexpr int32_t kObjectsWorthTidying = 4096;
// The size from which malloc maps on its own.
constexpr size_t kLargeString = size_t{128} << 10;

void Subtract(Block* block, int32_t count) noexcept {
  if (block->live.fetch_sub(count, std::memory_order_acq_rel) == count) FreeBuffer()(block);
}

template <class T>
void Destroy(void* object) {
  static_cast<T*>(object)->~T();
}

// Returns the origin of its body.
uint32_t DestroyDeferred(DeferredString& deferred) {
  const uintptr_t state = deferred.Load();
  if ((state & (DeferredString::kPending | DeferredString::kMadeInPlace)) == 0) {
    const std::unique_ptr<DeferredString::Displaced> displaced(DeferredString::DisplacedIn(state));
    return displaced->origin;
  }
  if ((state & DeferredString::kMadeInPlace) != 0) Destroy<std::string>(deferred.body());
  return DeferredString::OriginIn(state);
}

}  // namespace

void Arena::Reserve(Array& array, uint64_t extra, size_t width) {
  if (array.header == nullptr && extra * width <= kLargestArray) {
    StartArray(array, static_cast<size_t>(extra), width);
  } else if (const uint64_t wanted = array.size() + extra;
             std::cmp_greater(wanted, array.capacity())) {
    Charge(std::max<uint64_t>(extra, array.capacity()) * width);
    array.Grow(wanted, width, true);
  }
}

void Arena::StartBlock(size_t least) {
  Retire();
  const bool huge = total_size_ >= kHugeBlocksFrom;
  const size_t size = huge ? kHugePage : std::max(next_size_, least + sizeof(Block));
  Charge(size);
  block_ = static_cast<char*>(AllocateBuffer(size));
  if (huge) PrepareToFill(block_, size);
  new (block_) Block{kStillFilling, static_cast<uint32_t>(size), &LockOfAddress(block_)};
  next_ = block_ + sizeof(Block);
  end_ = block_ + size;
  huge_ = huge;
  total_size_ = std::min(total_size_ + size, kHugeBlocksFrom);
  next_size_ = std::min(size * 2, kLargestHeapBlock);
}

void Arena::RenewHeapCredit() {
  heap_credit_ = kPreparedHeap;
  if (huge_) PrepareHeap();
}

void* Arena::NewString(std::string_view text) {
  const size_t size = text.size();
  if (size >= DeferredString::kShortest && size <= DeferredString::kLongest) {
    MakeRoom(DeferredString::Footprint(size));
    std::memcpy(next_ + sizeof(DeferredString), text.data(), size);
    return TakeDeferred(size);
  }
  MakeRoom(kStringSize + 8);
  if (size < DeferredString::kShortest) {
    new (next_) std::string(text.data(), size);
    return TakeString();
  }
  if (size < kLargeString) {
    ChargeHeap(size + kMallocOverhead);
  } else {
    Charge(size + kMallocOverhead);
  }
  new (next_) std::string(CopyToFill(text));
  return TakeString();
}

void Arena::Retire() noexcept {
  if (block_ != nullptr) Subtract(reinterpret_cast<Block*>(block_), kStillFilling - objects_);
  block_ = next_ = end_ = nullptr;
  objects_ = 0;
}

ONNX_LIGHT_NOINLINE void Releaser::MoveTo(Block* block) noexcept {
  if (objects_ != 0) Subtract(block_, objects_);
  if (objects_ >= kObjectsWorthTidying) TidyHeap();
  block_ = block;
  size_ = block != nullptr ? block->size : 0;
  objects_ = 0;
}

ONNX_LIGHT_ALWAYS_INLINE void Releaser::FreeStringInline(void* slot) {
  if (!Holds(slot)) [[unlikely]]
    return FreeString(slot);
  if (DeferredString::IsAt(slot)) {
    const uintptr_t state = DeferredString::At(slot).Load();
    if ((state & DeferredString::kPending) != 0) {
      ++objects_;
      return;
    }
    if ((state & DeferredString::kMadeInPlace) == 0) [[unlikely]]
      return FreeString(slot);
  }
  ++objects_;
  Destroy<std::string>(AddressOfString(slot));
}

ONNX_LIGHT_NOINLINE void Releaser::FreeString(void* slot) {
  std::string* text = AddressOfString(slot);
  const uintptr_t place = reinterpret_cast<uintptr_t>(slot) & kStringPlaceBits;
  if (place == kStringOnHeap) {
    delete text;
    return;
  }
  uint32_t origin = 0;
  if (place == kStringDeferred) {
    origin = DestroyDeferred(DeferredString::At(slot));
  } else {
    Destroy<std::string>(text);
  }
  if (place == kStringBeforeOrigin) {
    origin = Access<uint32_t>::Get(reinterpret_cast<char*>(text) + Arena::kStringSize);
  }
  Release(BlockOfString(text, origin));
}

void Releaser::FreeArray(ArrayHeader* header) {
  if ((header->place & ArrayHeader::kInBlock) == 0) return FreeBuffer()(header);
  Release(BlockOf(header, header->place % (1U << ArrayHeader::kOriginBits)));
}

ONNX_LIGHT_NOINLINE void Releaser::FreeEmptied(Message* message) {
  const uint32_t origin = Internals::Origin(*message);
  if (origin == 0) return ::operator delete(message);
  Release(BlockOf(message, origin));
}

// Generated classes are final, and their destructors do no more than this. Half of a model's
// messages hold only strings and numbers, and cost no call.
ONNX_LIGHT_ALWAYS_INLINE void Releaser::FreeMessageInline(Message* message,
                                                          const MessageTable& table) {
  PrefetchNeighbours(message);
  if (table.Is(kHasManyFields) || Internals::HasUnknown(*message)) [[unlikely]] {
    FreeFields(*message, table);
  } else {
    const uint32_t owning = *Internals::Bits(*message) | table.masks[kOwningFields];
    for (uint32_t texts = owning & table.string_mask; texts != 0; texts &= texts - 1) {
      void* const slot = SlotAs<void*>(*message, table.fields[LowestBit(texts)]);
      if (slot != nullptr) FreeStringInline(slot);
    }
    const uint32_t others = owning & ~(table.string_mask | table.scalar_mask);
    if (others != 0) FreeChosenFields(*message, table.fields, others);
  }
  if (!Holds(message)) [[unlikely]]
    return FreeEmptied(message);
  ++objects_;
}

ONNX_LIGHT_NOINLINE void Releaser::FreeChosenFields(Message& message, const FieldEntry* fields,
                                                    uint32_t chosen) {
  do {
    const FieldEntry& field = fields[LowestBit(chosen)];
    void* const pointer = SlotAs<void*>(message, field);
    if (pointer == nullptr) continue;
    if (field.storage == Storage::kMessage) {
      FreeMessageInline(static_cast<Message*>(pointer), field.message());
      continue;
    }
    auto* const header = static_cast<ArrayHeader*>(pointer);
    if (field.storage == Storage::kRepeatedMessage) {
      for (void* slot : ElementsOf(*header)) {
        FreeMessageInline(static_cast<Message*>(slot), field.message());
      }
    } else if (field.storage == Storage::kRepeatedString) {
      for (void* slot : ElementsOf(*header)) FreeStringInline(slot);
    } else {
      FreeField(message, field);
      continue;
    }
    if (Holds(header)) [[likely]] {
      ++objects_;
    } else {
      FreeArray(header);
    }
  } while ((chosen &= chosen - 1) != 0);
}

ONNX_LIGHT_NOINLINE void Releaser::FreeElements(void* const* slots, size_t count,
                                                const MessageTable* type) {
  for (void* slot : Slots{slots, count}) {
    if (type == nullptr) {
      FreeString(slot);
    } else {
      FreeMessageInline(static_cast<Message*>(slot), *type);
    }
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
  FreeElements(&pointer, 1, &field.message());
}

ONNX_LIGHT_NOINLINE void Releaser::FreeFields(Message& message, const MessageTable& table) {
  ForEachField(message, table, kOwningFields, [&](const FieldEntry& field) {
    if (field.storage != Storage::kScalar && SlotAs<void*>(message, field) != nullptr) {
      FreeField(message, field);
    }
  });
  if (Internals::HasUnknown(message)) Internals::DropUnknown(message);
}

std::string* DetachString(void* slot) {
  if (slot == AddressOfString(slot)) return AddressOfString(slot);
  auto* detached = new std::string(std::move(*StringAt(slot)));
  Releaser().FreeString(slot);
  return detached;
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
