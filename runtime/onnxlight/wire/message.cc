// The life of a message: making, clearing, swapping and freeing it.
#include "onnxlight/wire/message.h"

#include <algorithm>

#include "onnxlight/wire/arena.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using wire::FieldEntry;
using wire::MessageTable;
using wire::SlotAs;
using wire::Storage;

constexpr MessageTable kBareMessage("Message", sizeof(Message), wire::Construct<Message>, nullptr,
                                    0, 0);

void FreeAndZero(Message& message, const FieldEntry& field, uint32_t index) {
  wire::Releaser().FreeField(message, field);
  const size_t width = field.Is(wire::kInOneof)            ? sizeof(wire::OneofSlot)
                       : field.storage == Storage::kScalar ? field.width
                                                           : sizeof(void*);
  std::memset(wire::SlotOf(message, field), 0, width);
  wire::ClearBit(message, index);
}

[[gnu::cold]] void ListMissing(const Message& message, const std::string& prefix,
                               std::string& missing) {
  const MessageTable& table = message._type();
  for (uint32_t i = 0; i < table.count; ++i) {
    if (table.fields[i].Is(wire::kRequired) && !wire::HasBit(message, i)) {
      missing += wire::Concat({missing.empty() ? "" : ", ", prefix, table.fields[i].name});
    }
  }
  wire::ForEachChild(message, wire::kHoldsRequired,
                     [&](Message& child, const FieldEntry& field, int index) {
                       const std::string place = index < 0 ? "" : wire::Concat({"[", index, "]"});
                       ListMissing(child, wire::Concat({prefix, field.name, place, "."}), missing);
                     });
}

}  // namespace

Message::~Message() {
  delete unknown_;
  // operator delete reads origin_ next, so no optimiser may drop the store that set it.
  asm volatile("" : : "r"(this) : "memory");
}

void* Message::operator new(size_t size) { return ::operator new(size); }

void Message::operator delete(void* memory) noexcept {
  if (memory == nullptr) return;
  const uint32_t origin =
      *reinterpret_cast<volatile uint32_t*>(static_cast<char*>(memory) + sizeof(Message) - 8);
  if (origin == 0) return ::operator delete(memory);
  wire::Releaser().Release(wire::BlockOf(memory, origin));
}

const MessageTable& Message::_type() const noexcept { return kBareMessage; }

Message* Message::New() const { return wire::NewMessage(_type()); }

void Message::_destroy(const MessageTable& table) noexcept {
  wire::Releaser().FreeFields(*this, table);
}

void Message::_free_field(uint32_t index) noexcept {
  const MessageTable& table = _type();
  const FieldEntry& field = table.fields[index];
  if (!field.Is(wire::kInOneof)) return FreeAndZero(*this, field, index);
  wire::ForEachField(*this, table, wire::kRepeatedFields, [&](const FieldEntry& member) {
    if (member.offset == field.offset) FreeAndZero(*this, member, table.IndexOf(member));
  });
}

void Message::_clear_field(uint32_t index) noexcept {
  const FieldEntry& field = _type().fields[index];
  if (field.Is(wire::kInOneof) && !_has(index)) return;
  if (field.Is(wire::kInOneof) || field.storage == Storage::kScalar) {
    return FreeAndZero(*this, field, index);
  }
  _clear_has(index);
  void* pointer = SlotAs<void*>(*this, field);
  if (pointer == nullptr) return;
  switch (field.storage) {
    case Storage::kString:
      return wire::StringAt(pointer)->clear();
    case Storage::kBlob:
      return SlotAs<utils::ByteSpan>(*this, field).clear();
    case Storage::kMessage:
      return static_cast<Message*>(pointer)->Clear();
    case Storage::kMap:
      return field.map().clear(wire::SlotOf(*this, field));
    case Storage::kRepeatedScalar:
      return SlotAs<wire::Array>(*this, field).set_size(0);
    default:
      const auto& array = SlotAs<wire::Array>(*this, field);
      array.DeleteElements(0, array.size(), wire::ElementTypeOf(field));
  }
}

void Message::Clear() noexcept {
  const MessageTable& table = _type();
  wire::ForEachField(*this, table, wire::kCopiedFields, [&](const FieldEntry& field) {
    const uint32_t index = table.IndexOf(field);
    if (_has(index) || SlotAs<void*>(*this, field) != nullptr) _clear_field(index);
  });
  if (unknown_ != nullptr) unknown_->clear();
}

// No field points into its own message, so its bytes can simply change places.
void Message::_swap(Message& other) noexcept {
  if (this == &other) return;
  std::swap(unknown_, other.unknown_);
  std::swap(first_bits_, other.first_bits_);
  char* mine = reinterpret_cast<char*>(this);
  std::swap_ranges(mine + sizeof(Message), mine + _type().size,
                   reinterpret_cast<char*>(&other) + sizeof(Message));
}

std::string* Message::mutable_unknown_fields() {
  return unknown_ != nullptr ? unknown_ : unknown_ = new std::string;
}

void Message::DiscardUnknownFields() {
  delete std::exchange(unknown_, nullptr);
  wire::ForEachChild(*this, 0,
                     [](Message& child, const FieldEntry&, int) { child.DiscardUnknownFields(); });
}

bool Message::IsInitialized() const {
  return !_type().Is(wire::kHoldsRequired) || InitializationErrorString().empty();
}

std::string Message::InitializationErrorString() const {
  std::string missing;
  ListMissing(*this, "", missing);
  return missing;
}

}  // namespace ONNX_LIGHT_NAMESPACE
