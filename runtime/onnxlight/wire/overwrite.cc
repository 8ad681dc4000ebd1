// Message's methods that clear, assign and merge. A program that only loads and saves does not link
// them.
#include <memory>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/deferred_string.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace wire {
namespace {

// Allocates nothing.
void ClearString(void* slot) noexcept {
  if (!DeferredString::IsAt(slot)) return AddressOfString(slot)->clear();
  DeferredString& deferred = DeferredString::At(slot);
  const uintptr_t state = deferred.Load();
  if ((state & DeferredString::kPending) == 0) return deferred.MadeIn(state)->clear();
  deferred.state.store(
      DeferredString::StateOf(DeferredString::kPending, 0, DeferredString::OriginIn(state)),
      std::memory_order_relaxed);
}

bool Contains(const Message& outer, const Message& inner) {
  bool found = &outer == &inner;
  ForEachChild(outer, kHoldsItself, [&](Message& child, const FieldEntry&, int) {
    found = found || Contains(child, inner);
  });
  return found;
}

void CheckedMerge(Message& target, const Message& source, bool clear_first) {
  const MessageTable& table = target._type();
  if (!IsSameType(table, source._type())) {
    Fail({"cannot copy a ", source._type().name, " into a ", table.name});
  }
  std::unique_ptr<Message> snapshot;
  if (&target == &source ||
      (table.Is(kHoldsItself) && (Contains(target, source) || Contains(source, target)))) {
    snapshot.reset(NewMessage(table));
    MergeUnchecked(*snapshot, source);
  }
  if (clear_first) target.Clear();
  MergeUnchecked(target, snapshot ? *snapshot : source);
}

}  // namespace
}  // namespace wire

void MessageLite::_clear_field(uint32_t index) noexcept {
  const wire::FieldEntry& field = _type().fields[index];
  if (field.Is(wire::kInOneof) && !_has(index)) return;
  if (field.Is(wire::kInOneof) || field.storage == wire::Storage::kScalar)
    return _free_field(index);
  _clear_has(index);
  void* pointer = wire::SlotAs<void*>(*this, field);
  if (pointer == nullptr) return;
  switch (field.storage) {
    case wire::Storage::kString:
      return wire::ClearString(pointer);
    case wire::Storage::kBlob:
      return wire::SlotAs<utils::ByteSpan>(*this, field).clear();
    case wire::Storage::kMessage:
      return static_cast<Message*>(pointer)->Clear();
    case wire::Storage::kMap:
      return field.map().clear(wire::SlotOf(*this, field));
    case wire::Storage::kRepeatedScalar:
      return wire::SlotAs<wire::Array>(*this, field).set_size(0);
    default:
      const auto& array = wire::SlotAs<wire::Array>(*this, field);
      array.DeleteElements(0, array.size(), wire::ElementTypeOf(field));
  }
}

void MessageLite::Clear() noexcept {
  const wire::MessageTable& table = _type();
  wire::ForEachField(*this, table, wire::kCopiedFields, [&](const wire::FieldEntry& field) {
    const uint32_t index = table.IndexOf(field);
    if (_has(index) || wire::SlotAs<void*>(*this, field) != nullptr) _clear_field(index);
  });
  if (_extended() != nullptr) wire::Internals::Unknown(*this)->Clear();
}

void MessageLite::CopyFrom(const Message& other) {
  if (this != &other) wire::CheckedMerge(*this, other, true);
}

void MessageLite::MergeFrom(const Message& other) { wire::CheckedMerge(*this, other, false); }

ONNX_LIGHT_COLD Message::Message(const Message& other) : Message() { *this = other; }

ONNX_LIGHT_COLD MessageLite& MessageLite::operator=(const MessageLite& other) {
  if (this == &other) return *this;
  if (!_is_bare()) {
    CopyFrom(other);
  } else if (other._extended() != nullptr) {
    *mutable_unknown_fields() = other.unknown_fields();
  } else {
    Clear();
  }
  return *this;
}

}  // namespace ONNX_LIGHT_NAMESPACE
