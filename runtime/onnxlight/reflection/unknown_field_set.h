// The fields of a message that its schema does not have, one by one, with the API of protobuf's
// classes of these names.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "onnxlight/wire/message.h"

namespace ONNX_LIGHT_NAMESPACE::wire {
class UnknownMirror;
}

namespace ONNX_LIGHT_NAMESPACE::utils {

// One unknown field. All that is known of it is its number, its wire type and its value. It owns
// the value, and a copy of it is deep. An accessor for another type than its own throws a
// std::runtime_error.
class ONNX_LIGHT_PROTO_API UnknownField {
 public:
  // The wire types. Strings, messages and packed fields are all length-delimited.
  enum Type : int { TYPE_VARINT, TYPE_FIXED32, TYPE_FIXED64, TYPE_LENGTH_DELIMITED, TYPE_GROUP };

  UnknownField(const UnknownField& other);
  UnknownField(UnknownField&& other) noexcept;
  UnknownField& operator=(UnknownField other) noexcept;
  ~UnknownField();

  // These return the field's number, and the wire type, which tells which accessors apply.
  int number() const { return number_; }
  Type type() const { return type_; }

  // These return the value.
  uint64_t varint() const { return As(TYPE_VARINT).bits_; }
  uint32_t fixed32() const { return static_cast<uint32_t>(As(TYPE_FIXED32).bits_); }
  uint64_t fixed64() const { return As(TYPE_FIXED64).bits_; }
  const std::string& length_delimited() const { return *As(TYPE_LENGTH_DELIMITED).bytes_; }
  size_t GetLengthDelimitedSize() const { return length_delimited().size(); }
  const UnknownFieldSet& group() const { return *As(TYPE_GROUP).group_; }

  // These replace the value. They cannot change the type.
  void set_varint(uint64_t value) { As(TYPE_VARINT).bits_ = value; }
  void set_fixed32(uint32_t value) { As(TYPE_FIXED32).bits_ = value; }
  void set_fixed64(uint64_t value) { As(TYPE_FIXED64).bits_ = value; }
  void set_length_delimited(std::string_view value) { mutable_length_delimited()->assign(value); }
  // These return the value for editing. The pointer stays valid while other fields are added to the
  // set or removed from it.
  std::string* mutable_length_delimited() { return As(TYPE_LENGTH_DELIMITED).bytes_.get(); }
  UnknownFieldSet* mutable_group() { return As(TYPE_GROUP).group_.get(); }

 private:
  friend class UnknownFieldSet;
  UnknownField(int number, Type type, uint64_t bits);
  const UnknownField& As(Type type) const;
  UnknownField& As(Type type) {
    return const_cast<UnknownField&>(static_cast<const UnknownField*>(this)->As(type));
  }

  int number_;
  Type type_;
  uint64_t bits_;
  std::unique_ptr<std::string> bytes_;
  std::unique_ptr<UnknownFieldSet> group_;
};

// A list of unknown fields, in the order in which they were parsed or added. You can make a set of
// your own, or get that of a message from Reflection.
//
// The set of a message stays in step with it: an edit of either shows in the other. Its methods
// throw a std::runtime_error if the message's unknown_fields() are not valid serialized fields, or
// have groups nested more than 1,000 deep.
class ONNX_LIGHT_PROTO_API UnknownFieldSet {
 public:
  UnknownFieldSet() = default;
  UnknownFieldSet(const UnknownFieldSet&) = delete;
  UnknownFieldSet& operator=(const UnknownFieldSet&) = delete;
  // Returns an empty set that is never freed.
  static const UnknownFieldSet& default_instance();

  // These tell how many fields there are. A number that occurs several times counts each time.
  bool empty() const { return Fields().empty(); }
  int field_count() const { return static_cast<int>(Fields().size()); }
  // These return a field by its index, and throw a std::out_of_range for a bad one. The result is
  // valid until a field is added or removed.
  const UnknownField& field(int index) const;
  UnknownField* mutable_field(int index) { return const_cast<UnknownField*>(&field(index)); }

  // These append a field. They throw a std::runtime_error unless `number` is from 1 to 2^29 - 1.
  void AddVarint(int number, uint64_t value) { Add(number, UnknownField::TYPE_VARINT, value); }
  void AddFixed32(int number, uint32_t value) { Add(number, UnknownField::TYPE_FIXED32, value); }
  void AddFixed64(int number, uint64_t value) { Add(number, UnknownField::TYPE_FIXED64, value); }
  void AddLengthDelimited(int number, std::string_view value) {
    AddLengthDelimited(number)->assign(value);
  }
  // These append an empty field in the same way, and return its value for you to fill. The set owns
  // it.
  std::string* AddLengthDelimited(int number) {
    return Add(number, UnknownField::TYPE_LENGTH_DELIMITED, 0).mutable_length_delimited();
  }
  UnknownFieldSet* AddGroup(int number) {
    return Add(number, UnknownField::TYPE_GROUP, 0).mutable_group();
  }
  // Appends a copy of a field.
  void AddField(const UnknownField& added);

  // Both remove all fields.
  void Clear() { DeleteSubrange(0, field_count()); }
  void ClearAndFreeMemory() { Clear(); }
  // Removes `count` fields from the index `start` on. Throws a std::runtime_error if the set does
  // not have them all.
  void DeleteSubrange(int start, int count);
  // Removes every field that has this number.
  void DeleteByNumber(int number);
  // Exchanges the fields of the two sets.
  void Swap(UnknownFieldSet* other);
  // These append copies of the other set's fields. The second then empties the other set.
  void MergeFrom(const UnknownFieldSet& other);
  void MergeFromAndDestroy(UnknownFieldSet* other) {
    MergeFrom(*other);
    other->Clear();
  }
  // Appends copies of the message's unknown fields, and not of its known ones. It always returns
  // true.
  bool MergeFromMessage(const Message& message) {
    MergeFrom(wire::UnknownSetOf(message));
    return true;
  }

  // Appends all the fields of a serialized message. For bytes that do not parse, it returns false
  // and leaves the set as it was.
  bool MergeFromCodedStream(io::CodedInputStream* input);
  // These replace the set by all the fields of a serialized message. For bytes that do not parse,
  // they return false and leave it empty.
  bool ParseFromCodedStream(io::CodedInputStream* input);
  bool ParseFromZeroCopyStream(io::ZeroCopyInputStream* input);
  bool ParseFromString(std::string_view bytes);
  bool ParseFromArray(const void* data, int size);
  // Replaces `out` by the serialized fields. It always returns true.
  bool SerializeToString(std::string* out) const;
  // Writes the serialized fields. Returns false if the stream fails.
  bool SerializeToCodedStream(io::CodedOutputStream* output) const;

 private:
  friend class wire::UnknownMirror;

  // Brought up to date with the message, if there is one.
  std::vector<UnknownField>& Fields() const;
  UnknownField& Add(int number, UnknownField::Type type, uint64_t bits);
  void Encode(std::string& out) const;
  // Appends the fields, or throws.
  void Decode(std::string_view bytes, size_t from = 0);

  mutable std::vector<UnknownField> fields_;
  wire::UnknownMirror* mirror_ = nullptr;
};

}  // namespace ONNX_LIGHT_NAMESPACE::utils
