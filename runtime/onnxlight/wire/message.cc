// The life of a message: making, swapping and freeing it.
#include "onnxlight/wire/message.h"

#include <algorithm>

#include "onnxlight/system/error.h"
#include "onnxlight/wire/arena.h"

namespace ONNX_LIGHT_NAMESPACE {
namespace {

using wire::FieldEntry;
using wire::MessageTable;
using wire::Storage;

// operator delete must know whether a message lies in a block, and may not read the object that has
// just been destroyed. So the destructor, which runs right before it on the same thread, leaves
// word.
struct Departure {
  const void* message;
  uint32_t origin;
};
constinit thread_local Departure departure{};

void FreeAndZero(Message& message, const FieldEntry& field, uint32_t index) {
  wire::Releaser().FreeField(message, field);
  const size_t width = field.Is(wire::kInOneof)            ? sizeof(wire::OneofSlot)
                       : field.storage == Storage::kScalar ? field.width
                                                           : sizeof(void*);
  std::memset(wire::SlotOf(message, field), 0, width);
  wire::ClearBit(message, index);
}

ONNX_LIGHT_COLD void ListMissing(const Message& message, const std::string& prefix,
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

constinit const MessageTable MessageLite::_bare_table("Message", sizeof(Message),
                                                      wire::Construct<Message>, nullptr, 0, 0);

Message::~Message() {
  if (_extended() != nullptr) _drop_unknown_fields();
  departure = {this, origin_};
}

void* Message::operator new(size_t size) { return ::operator new(size); }

void Message::operator delete(void* memory) noexcept {
  const Departure last = std::exchange(departure, {});
  if (memory != last.message || last.origin == 0) return ::operator delete(memory);
  wire::Releaser().Release(wire::BlockOf(memory, last.origin));
}

Message* MessageLite::New() const { return wire::NewMessage(_type()); }

void MessageLite::_destroy() noexcept { wire::Releaser().FreeFields(*this, _type()); }

void MessageLite::_free_field(uint32_t index) noexcept {
  const MessageTable& table = _type();
  const FieldEntry& field = table.fields[index];
  if (!field.Is(wire::kInOneof)) return FreeAndZero(*this, field, index);
  wire::ForEachField(*this, table, wire::kRepeatedFields, [&](const FieldEntry& member) {
    if (member.offset == field.offset) FreeAndZero(*this, member, table.IndexOf(member));
  });
}

// No field points into its own message, so its bytes can simply change places.
void MessageLite::_swap(Message& other) noexcept {
  if (this == &other) return;
  std::swap(type_, other.type_);
  std::swap(first_bits_, other.first_bits_);
  char* mine = reinterpret_cast<char*>(this);
  std::swap_ranges(mine + sizeof(Message), mine + _type().size,
                   reinterpret_cast<char*>(&other) + sizeof(Message));
}

const std::string& MessageLite::unknown_fields() const {
  const wire::UnknownBytes* unknown = wire::Internals::Unknown(*this);
  if (unknown == nullptr) return wire::EmptyString();
  unknown->mirror.BeforeRead();
  return unknown->bytes;
}

std::string* MessageLite::mutable_unknown_fields() {
  if (_extended() == nullptr) {
    wire::Extended* extended = new wire::UnknownBytes(_type());
    type_ = reinterpret_cast<char*>(extended) + 1;
  }
  wire::UnknownBytes& unknown = *wire::Internals::Unknown(*this);
  unknown.mirror.BeforeWrite();
  return &unknown.bytes;
}

void MessageLite::_drop_unknown_fields() noexcept {
  const wire::UnknownBytes* unknown = wire::Internals::Unknown(*this);
  type_ = &_type();
  delete unknown;
}

ONNX_LIGHT_COLD void MessageLite::DiscardUnknownFields() {
  wire::UnknownBytes* unknown = wire::Internals::Unknown(*this);
  if (unknown != nullptr && unknown->mirror.get() != nullptr) {
    unknown->Clear();  // The caller may still hold its UnknownFieldSet.
  } else {
    _drop_unknown_fields();
  }
  wire::ForEachChild(*this, 0, [this](Message& child, const FieldEntry& field, int) {
    if (field.storage == Storage::kMap)
      field.map().mirror(wire::SlotOf(*this, field))->BeforeWrite();
    child.DiscardUnknownFields();
  });
}

bool MessageLite::IsInitialized() const {
  return !_type().Is(wire::kHoldsRequired) || InitializationErrorString().empty();
}

ONNX_LIGHT_COLD std::string MessageLite::InitializationErrorString() const {
  std::string missing;
  ListMissing(*this, "", missing);
  return missing;
}

}  // namespace ONNX_LIGHT_NAMESPACE
