// All that a message does without descriptors: copying, parsing, serializing and printing.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <new>
#include <string>
#include <string_view>
#include <type_traits>

#include "onnxlight/system/config.h"
#include "onnxlight/system/path_ref.h"
#include "onnxlight/wire/options.h"
#include "onnxlight/wire/table.h"

namespace ONNX_LIGHT_NAMESPACE {

class Message;

namespace utils {
class BinaryStream;
class BinaryWriteStream;
}  // namespace utils

namespace io {
class CodedInputStream;
class CodedOutputStream;
class ZeroCopyInputStream;
class ZeroCopyOutputStream;
}  // namespace io

namespace wire {

struct Internals;

// A global that is initialised before any code runs, and is never destroyed.
template <class T>
union Immortal {
  constexpr Immortal() : value() {}
  ~Immortal() {}  // NOLINT(modernize-use-equals-default): that would be a deleted one
  T value;
};

ONNX_LIGHT_PROTO_API const std::string& EmptyString();

// What a message with unknown fields points to, in place of its table. See UnknownBytes.
struct Extended {
  const MessageTable* table;
};

// Selects the constructor that others delegate to, so that the destructor runs if they throw.
struct Blank {};

// Selects the default value of field `Number`, by overloading.
template <int Number, class T>
struct DefaultTag {};

}  // namespace wire

// The base of Message, and of nothing else. It is a type of its own so that code for protobuf can
// overload on both. Threads may call const members at once.
class ONNX_LIGHT_PROTO_API MessageLite {
 public:
  MessageLite(const MessageLite&) = delete;
  MessageLite& operator=(const MessageLite& other);
  virtual ~MessageLite() = default;

  // Each one is a Message.
  inline operator Message&() noexcept;
  inline operator const Message&() const noexcept;

  // Not virtual: where two modules have a class of one name, the loader may give both one vtable.
  const wire::MessageTable& _type() const noexcept {
    const wire::Extended* extended = _extended();
    return extended != nullptr ? *extended->table : *static_cast<const wire::MessageTable*>(type_);
  }
  bool _is_bare() const noexcept { return &_type() == &_bare_table; }

  // Returns the full name in the schema, such as "onnx.ModelProto".
  std::string GetTypeName() const { return _type().name; }
  // Returns an empty message of the same type, which the caller deletes.
  Message* New() const;
  // Clears all fields, with the unknown ones.
  void Clear() noexcept;
  // These throw if the types differ. The source may be a part of this message.
  void CopyFrom(const Message& other);
  void MergeFrom(const Message& other);
  void CheckTypeAndMergeFrom(const Message& other) { MergeFrom(other); }
  // Whether all required fields are set, at any depth; and the paths of those that are not.
  bool IsInitialized() const;
  std::string InitializationErrorString() const;

  // Fields that the schema does not have, in wire format.
  const std::string& unknown_fields() const;
  std::string* mutable_unknown_fields();
  void DiscardUnknownFields();

  // These throw a std::runtime_error that names the cause and the place, and the message is then
  // as it was.
  bool ParseFromString(std::string_view bytes, const ParseOptions& options);
  bool ParseFromStream(utils::BinaryStream& stream, const ParseOptions& options = {});
  bool ParseFromFile(const utils::PathRef& path, const ParseOptions& options = {});

  // These throw too. They return false, with nothing written, past max_serialized_size_bytes.
  bool SerializeToString(std::string* out, const SerializeOptions& options) const;
  bool SerializeToStream(utils::BinaryWriteStream& stream,
                         const SerializeOptions& options = {}) const;
  // All or nothing: after a failure the path holds what it held before.
  bool SerializeToFile(const utils::PathRef& path, const SerializeOptions& options = {}) const;

  // The rest is protobuf's API, which reports failure by returning false.
  bool ParseFromString(std::string_view bytes);
  bool ParsePartialFromString(std::string_view bytes);
  bool MergeFromString(std::string_view bytes);
  bool MergePartialFromString(std::string_view bytes);
  bool ParseFromArray(const void* data, int64_t size);
  bool ParsePartialFromArray(const void* data, int64_t size);
  bool ParseFromIstream(std::istream* input);
  bool ParsePartialFromIstream(std::istream* input);
  bool ParseFromFileDescriptor(int descriptor);
  bool ParsePartialFromFileDescriptor(int descriptor);
  bool ParseFromZeroCopyStream(io::ZeroCopyInputStream* input);
  bool ParsePartialFromZeroCopyStream(io::ZeroCopyInputStream* input);
  bool ParseFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size);
  bool ParsePartialFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size);
  bool MergeFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size);
  bool MergePartialFromBoundedZeroCopyStream(io::ZeroCopyInputStream* input, int size);
  bool ParseFromCodedStream(io::CodedInputStream* input);
  bool ParsePartialFromCodedStream(io::CodedInputStream* input);
  bool MergeFromCodedStream(io::CodedInputStream* input);
  bool MergePartialFromCodedStream(io::CodedInputStream* input);

  // These compute the serialized size on each call, since none is cached. An int is too small for a
  // message of 2 GiB or more.
  size_t ByteSizeLong() const;
  int ByteSize() const { return static_cast<int>(ByteSizeLong()); }
  int GetCachedSize() const { return ByteSize(); }
  // These write protobuf's wire format, also for a message that lacks required fields. They return
  // false if the array is too small or the output fails. SerializeWithCachedSizesToArray needs room
  // for ByteSizeLong() bytes, and returns their end.
  std::string SerializeAsString() const;
  std::string SerializePartialAsString() const { return SerializeAsString(); }
  bool SerializeToString(std::string* out) const;
  bool SerializePartialToString(std::string* out) const { return SerializeToString(out); }
  bool AppendToString(std::string* out) const;
  bool AppendPartialToString(std::string* out) const { return AppendToString(out); }
  bool SerializeToArray(void* data, int64_t size) const;
  bool SerializePartialToArray(void* data, int64_t size) const {
    return SerializeToArray(data, size);
  }
  uint8_t* SerializeWithCachedSizesToArray(uint8_t* data) const;
  bool SerializeToOstream(std::ostream* output) const;
  bool SerializePartialToOstream(std::ostream* output) const { return SerializeToOstream(output); }
  bool SerializeToFileDescriptor(int descriptor) const;
  bool SerializePartialToFileDescriptor(int descriptor) const {
    return SerializeToFileDescriptor(descriptor);
  }
  bool SerializeToZeroCopyStream(io::ZeroCopyOutputStream* output) const;
  bool SerializePartialToZeroCopyStream(io::ZeroCopyOutputStream* output) const {
    return SerializeToZeroCopyStream(output);
  }
  bool SerializeToCodedStream(io::CodedOutputStream* output) const;
  bool SerializePartialToCodedStream(io::CodedOutputStream* output) const {
    return SerializeToCodedStream(output);
  }
  void SerializeWithCachedSizes(io::CodedOutputStream* output) const {
    SerializeToCodedStream(output);
  }

  // These give the text format: on several lines, on one line, with UTF-8 left unescaped, and on
  // standard output.
  std::string DebugString() const;
  std::string ShortDebugString() const;
  std::string Utf8DebugString() const;
  void PrintDebugString() const;

  // True if both have the same type and would serialize to the same bytes, so NaN equals NaN.
  // Throws for two bare Messages.
  bool operator==(const MessageLite& other) const;
  bool operator!=(const MessageLite& other) const { return !(*this == other); }

 protected:
  // What the field macros build on. An index is a field's place in the table.
  bool _has(uint32_t index) const { return (_bits()[index / 32] >> (index % 32) & 1) != 0; }
  void _set_has(uint32_t index) {
    const_cast<uint32_t*>(_bits())[index / 32] |= 1U << (index % 32);
  }
  void _clear_has(uint32_t index) {
    const_cast<uint32_t*>(_bits())[index / 32] &= ~(1U << (index % 32));
  }
  // Keeps a string or message for reuse, as protobuf does; _free_field does not.
  void _clear_field(uint32_t index) noexcept;
  // For a oneof member, frees whichever member is set.
  void _free_field(uint32_t index) noexcept;
  void _select(uint32_t index) noexcept {
    if (!_has(index)) _free_field(index);
  }
  void _construct_from(const Message& other);
  void _swap(Message& other) noexcept;
  void _destroy() noexcept;

 private:
  friend class Message;
  friend struct wire::Internals;

  constexpr explicit MessageLite(const wire::MessageTable* table) noexcept : type_(table) {}

  // A class with over 32 fields starts its storage with the further words.
  const uint32_t* _bits() const {
    return reinterpret_cast<const uint32_t*>(reinterpret_cast<const char*>(this) +
                                             sizeof(MessageLite) - sizeof(uint32_t));
  }

  wire::Extended* _extended() const noexcept {
    if ((reinterpret_cast<uintptr_t>(type_) & 1) == 0) return nullptr;
    return reinterpret_cast<wire::Extended*>(const_cast<char*>(static_cast<const char*>(type_)) -
                                             1);
  }
  void _drop_unknown_fields() noexcept;

  static const wire::MessageTable _bare_table;

  // The table, or one byte past the start of an Extended.
  const void* type_;
  // The distance back to the start of its block, in units of 8 bytes; 0 outside a block.
  alignas(8) uint32_t origin_ = 0;
  [[maybe_unused]] uint32_t first_bits_ = 0;
};

}  // namespace ONNX_LIGHT_NAMESPACE
