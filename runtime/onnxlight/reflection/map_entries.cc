#include "onnxlight/reflection/map_entries.h"

#include <mutex>

#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
namespace {

void CopyEntryPart(const FieldEntry& part, const void* from, void* to) {
  if (part.storage == Storage::kMessage) {
    static_cast<Message*>(to)->CopyFrom(*static_cast<const Message*>(from));
  } else if (part.storage == Storage::kString) {
    *static_cast<std::string*>(to) = *static_cast<const std::string*>(from);
  } else {
    std::memcpy(to, from, part.width);
  }
}

// Either the map or its entries may be ahead, and whoever needs the other copies them over.
class EntryMirror final : public Mirror {
 public:
  EntryMirror(MirrorSlot& owner, const MapTable& table) : owner_(owner), table_(table) {}
  ~EntryMirror() override {
    DeleteEntries();
    if (entries_.header != nullptr) entries_.Free();
  }

  bool has_current_entries() const { return ahead_ != kMap; }
  int count() const { return entries_.size(); }

  Array& Entries(const void* map) {
    if (ahead_ != kMap) return entries_;
    const std::lock_guard lock(mutex_);
    if (ahead_ != kMap) return entries_;
    DeleteEntries();
    const FieldEntry* parts = table_.entry->fields;
    table_.for_each(map, [&](const void* key, void* value) {
      Message& entry = *static_cast<Message*>(entries_.AddNew(table_.entry));
      CopyEntryPart(parts[0], key, MutableValue(entry, parts[0]));
      CopyEntryPart(parts[1], value, MutableValue(entry, parts[1]));
    });
    ahead_ = kNeither;
    return entries_;
  }
  Array& MutableEntries(const void* map) {
    Entries(map);
    ahead_ = kEntries;
    return entries_;
  }

  void BeforeRead() override {
    if (ahead_ != kEntries) return;
    const std::lock_guard lock(mutex_);
    if (ahead_ != kEntries) return;
    void* fresh = nullptr;  // A map is one pointer.
    const std::unique_ptr<void, void (*)(void*)> guard(&fresh, table_.clear);
    for (int i = 0; i < entries_.size(); ++i) Insert(*entries_.data<Message*>()[i], &fresh);
    table_.exchange(owner_, &fresh);
    ahead_ = kNeither;
  }
  void BeforeWrite() override {
    BeforeRead();
    ahead_ = kMap;
  }
  void Clear() noexcept override { ahead_ = kMap; }

 private:
  enum Ahead : uint8_t { kNeither, kMap, kEntries };

  void DeleteEntries() { entries_.DeleteElements(0, entries_.size(), table_.entry); }

  void Insert(const Message& entry, void* map) const {
    const FieldEntry& key = table_.entry->fields[0];
    const FieldEntry& value = table_.entry->fields[1];
    // An absent scalar is zero in its place, but an absent string may have none.
    const bool blank_key = key.storage == Storage::kString && CountValues(entry, key) == 0;
    void* target = table_.reset(map, blank_key ? &EmptyString() : ValueAt(entry, key));
    if (CountValues(entry, value) != 0) CopyEntryPart(value, ValueAt(entry, value), target);
  }

  MirrorSlot& owner_;
  const MapTable& table_;
  Array entries_;
  std::atomic<Ahead> ahead_{kMap};
  std::mutex mutex_;
};

// Null for a map that has no storage yet.
MirrorSlot* ExistingSlot(const Message& message, const FieldEntry& field) {
  if (SlotAs<void*>(message, field) == nullptr) return nullptr;
  return field.map().mirror(SlotOf(const_cast<Message&>(message), field));
}

}  // namespace

const Array& MapEntries(const Message& message, const FieldEntry& field) {
  static constexpr Array kNone;
  MirrorSlot* slot = ExistingSlot(message, field);
  if (slot == nullptr) return kNone;
  return slot->Ensure<EntryMirror>(*slot, field.map()).Entries(SlotOf(message, field));
}

Array& MutableMapEntries(Message& message, const FieldEntry& field) {
  MirrorSlot& slot = *field.map().mirror(SlotOf(message, field));
  return slot.Ensure<EntryMirror>(slot, field.map()).MutableEntries(SlotOf(message, field));
}

int CountMapEntries(const Message& message, const FieldEntry& field) {
  const MirrorSlot* slot = ExistingSlot(message, field);
  if (slot == nullptr) return 0;
  const auto* mirror = static_cast<const EntryMirror*>(slot->get());
  if (mirror != nullptr && mirror->has_current_entries()) return mirror->count();
  return CountValues(message, field);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
