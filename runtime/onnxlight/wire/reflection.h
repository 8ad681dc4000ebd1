// Access to any message through its table. Internal to onnxlight's own layers.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>

#include "onnxlight/system/function_ref.h"
#include "onnxlight/wire/field_access.h"
#include "onnxlight/wire/mirror.h"

namespace ONNX_LIGHT_NAMESPACE::wire {

// The unknown fields of a message.
struct UnknownBytes : Extended {
  explicit UnknownBytes(const MessageTable& type) : Extended{&type} {}
  void Clear() noexcept {
    bytes.clear();
    if (Mirror* set = mirror.get()) set->Clear();
  }

  std::string bytes;
  MirrorSlot mirror;
};

struct Internals {
  static uint32_t& Origin(Message& message) { return message.origin_; }
  static UnknownBytes* Unknown(const Message& message) {
    return static_cast<UnknownBytes*>(message._extended());
  }
  static bool HasUnknown(const Message& message) {
    return (reinterpret_cast<uintptr_t>(message.type_) & 1) != 0;
  }
  static void DropUnknown(Message& message) { message._drop_unknown_fields(); }
  static uint32_t* Bits(const Message& message) { return const_cast<uint32_t*>(message._bits()); }
  static void ClearField(Message& message, uint32_t index) { message._clear_field(index); }
  static void FreeField(Message& message, uint32_t index) { message._free_field(index); }
  static void Swap(Message& a, Message& b) { a._swap(b); }
};

inline Message* NewMessage(const MessageTable& table) {
  return table.construct(::operator new(table.size));
}

// A program and a shared library may each hold a table of the same class.
inline bool IsSameType(const MessageTable& a, const MessageTable& b) {
  return &a == &b || (a.size == b.size && a.count == b.count && std::strcmp(a.name, b.name) == 0);
}

inline void* SlotOf(Message& message, const FieldEntry& field) {
  return reinterpret_cast<char*>(&message) + field.offset;
}
inline const void* SlotOf(const Message& message, const FieldEntry& field) {
  return reinterpret_cast<const char*>(&message) + field.offset;
}
// T is void* for a string or message, Array for a repeated field, or ByteSpan.
template <class T>
T& SlotAs(Message& message, const FieldEntry& field) {
  return *static_cast<T*>(SlotOf(message, field));
}
template <class T>
const T& SlotAs(const Message& message, const FieldEntry& field) {
  return *static_cast<const T*>(SlotOf(message, field));
}

inline bool HasBit(const Message& message, uint32_t index) {
  return (Internals::Bits(message)[index / 32] >> (index % 32) & 1) != 0;
}
inline void SetBit(Message& message, uint32_t index) {
  Internals::Bits(message)[index / 32] |= 1U << (index % 32);
}
inline void ClearBit(Message& message, uint32_t index) {
  Internals::Bits(message)[index / 32] &= ~(1U << (index % 32));
}

// Frees the other members of a field's oneof, if it is in one.
inline void Select(Message& message, const MessageTable& table, const FieldEntry& field) {
  if (field.Is(kInOneof) && (table.count > 32 || *Internals::Bits(message) != 0) &&
      !HasBit(message, table.IndexOf(field))) {
    Internals::FreeField(message, table.IndexOf(field));
  }
}

// Visits, by number, the fields whose presence bit is set and those of `also`.
template <class Visit>
ONNX_LIGHT_ALWAYS_INLINE void ForEachField(const Message& message, const MessageTable& table,
                                           FieldSet also, Visit visit) {
  uint32_t bits = *Internals::Bits(message) | table.masks[also];
  for (uint32_t first = 0;;) {
    for (; bits != 0; bits &= bits - 1) visit(table.fields[first + LowestBit(bits)]);
    first += 32;
    if (first >= table.count) return;
    bits = Internals::Bits(message)[first / 32] | table.MaskOf(also, first);
  }
}

// What was parsed or copied together lies together, in the order in which a walk meets it.
// Unless this is inlined early, g++ drops its calls as having no effect.
ONNX_LIGHT_ALWAYS_INLINE void PrefetchNeighbours(const void* object) {
  PrefetchNear(static_cast<const char*>(object) + 2048);
  PrefetchNear(static_cast<const char*>(object) + 2048 + 64);
}

// The slots of an array of strings or messages.
struct Slots {
  void* const* begin() const { return first; }
  void* const* end() const { return first + count; }

  void* const* first;
  size_t count;
};
inline Slots ElementsOf(const ArrayHeader& header) {
  return {reinterpret_cast<void* const*>(&header + 1), header.size};
}

inline const MessageTable* ElementTypeOf(const FieldEntry& field) {
  return field.storage == Storage::kRepeatedMessage ? &field.message() : nullptr;
}

// A scalar's bits, with zeros above its width.
inline uint64_t LoadBits(const void* value, size_t width) {
  if (width == 8) return Access<uint64_t>::Get(value);
  return width == 4 ? Access<uint32_t>::Get(value) : Access<uint8_t>::Get(value);
}
inline void StoreBits(void* value, size_t width, uint64_t bits) {
  if (width == 8) return Access<uint64_t>::Set(value, bits);
  if (width == 4) return Access<uint32_t>::Set(value, static_cast<uint32_t>(bits));
  Access<uint8_t>::Set(value, static_cast<uint8_t>(bits));
}

// A value is a pointer to a scalar, a std::string, a ByteSpan or a Message. These serve code that
// need not be fast; maps have their own table.

// 0 or 1 for a singular field: 1 if it would be written.
ONNX_LIGHT_PROTO_API int CountValues(const Message& message, const FieldEntry& field);
ONNX_LIGHT_PROTO_API const void* ValueAt(const Message& message, const FieldEntry& field,
                                         int index = 0);
// Makes a singular field present, or adds an element to a repeated one.
ONNX_LIGHT_PROTO_API void* MutableValue(Message& message, const FieldEntry& field);
inline std::string_view BytesOf(const FieldEntry& field, const void* value) {
  if (field.storage == Storage::kBlob) return static_cast<const utils::ByteSpan*>(value)->view();
  return *static_cast<const std::string*>(value);
}
ONNX_LIGHT_PROTO_API bool EqualValues(const FieldEntry& field, const void* a, const void* b);
// Moves the key and value of a map entry message into the map.
void InsertMapEntry(Message& message, const FieldEntry& field, Message& entry);

// Visits each message directly inside whose type has `flag`, with its index or -1.
void ForEachChild(const Message& message, int flag,
                  utils::FunctionRef<void(Message& child, const FieldEntry&, int index)> visit);

// Visits each ONNX tensor at any depth, `message` included, in the order of the file.
ONNX_LIGHT_PROTO_API void ForEachTensor(const Message& message,
                                        utils::FunctionRef<void(Message& tensor)> visit);

// Visits each ByteSpan field that is present, at any depth.
void ForEachBlob(const Message& message, utils::FunctionRef<void(utils::ByteSpan&)> visit);

// For two messages of one type, of which neither is a part of the other.
void MergeUnchecked(Message& target, const Message& source);

// A short-lived copy that shares even the payloads whose std::string* has been handed out.
std::unique_ptr<Message> CopySharingPayloads(const Message& message);

inline constexpr uint32_t kRawDataNumber = 9;

// The runtime sees ONNX classes only as forward declarations. Message is their first base.
inline TensorProto& AsTensorProto(Message& tensor) {
  return reinterpret_cast<TensorProto&>(tensor);
}

}  // namespace ONNX_LIGHT_NAMESPACE::wire
