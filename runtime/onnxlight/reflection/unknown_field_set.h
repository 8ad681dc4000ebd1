// Fields that a schema does not have, one by one, with the API of protobuf's classes of these
// names.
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

// The accessors of another type than its own throw.
class ONNX_LIGHT_PROTO_API UnknownField {
 public:
  enum Type : int { TYPE_VARINT, TYPE_FIXED32, TYPE_FIXED64, TYPE_LENGTH_DELIMITED, TYPE_GROUP };

  UnknownField(const UnknownField& other);
  UnknownField(UnknownField&& other) noexcept;
  UnknownField& operator=(UnknownField other) noexcept;
  ~UnknownField();

  int number() const { return number_; }
  Type type() const { return type_; }

  uint64_t varint() const { return As(TYPE_VARINT).bits_; }
  uint32_t fixed32() const { return static_cast<uint32_t>(As(TYPE_FIXED32).bits_); }
  uint64_t fixed64() const { return As(TYPE_FIXED64).bits_; }
  const std::string& length_delimited() const { return *As(TYPE_LENGTH_DELIMITED).bytes_; }
  size_t GetLengthDelimitedSize() const { return length_delimited().size(); }
  const UnknownFieldSet& group() const { return *As(TYPE_GROUP).group_; }

  void set_varint(uint64_t value) { As(TYPE_VARINT).bits_ = value; }
  void set_fixed32(uint32_t value) { As(TYPE_FIXED32).bits_ = value; }
  void set_fixed64(uint64_t value) { As(TYPE_FIXED64).bits_ = value; }
  void set_length_delimited(std::string_view value) { mutable_length_delimited()->assign(value); }
  // These two stay valid while other fields come and go.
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

// The set of a message stays in step with it: an edit of either shows in the other.
class ONNX_LIGHT_PROTO_API UnknownFieldSet {
 public:
  UnknownFieldSet() = default;
  UnknownFieldSet(const UnknownFieldSet&) = delete;
  UnknownFieldSet& operator=(const UnknownFieldSet&) = delete;
  static const UnknownFieldSet& default_instance();

  bool empty() const { return Fields().empty(); }
  int field_count() const { return static_cast<int>(Fields().size()); }
  const UnknownField& field(int index) const;
  UnknownField* mutable_field(int index) { return const_cast<UnknownField*>(&field(index)); }

  // These throw for a number that no field can have.
  void AddVarint(int number, uint64_t value) { Add(number, UnknownField::TYPE_VARINT, value); }
  void AddFixed32(int number, uint32_t value) { Add(number, UnknownField::TYPE_FIXED32, value); }
  void AddFixed64(int number, uint64_t value) { Add(number, UnknownField::TYPE_FIXED64, value); }
  void AddLengthDelimited(int number, std::string_view value) {
    AddLengthDelimited(number)->assign(value);
  }
  std::string* AddLengthDelimited(int number) {
    return Add(number, UnknownField::TYPE_LENGTH_DELIMITED, 0).mutable_length_delimited();
  }
  UnknownFieldSet* AddGroup(int number) {
    return Add(number, UnknownField::TYPE_GROUP, 0).mutable_group();
  }
  void AddField(const UnknownField& added);

  void Clear() { DeleteSubrange(0, field_count()); }
  void ClearAndFreeMemory() { Clear(); }
  void DeleteSubrange(int start, int count);
  void DeleteByNumber(int number);
  void Swap(UnknownFieldSet* other);
  void MergeFrom(const UnknownFieldSet& other);
  void MergeFromAndDestroy(UnknownFieldSet* other) {
    MergeFrom(*other);
    other->Clear();
  }
  // Takes the message's unknown fields alone.
  bool MergeFromMessage(const Message& message) {
    MergeFrom(wire::UnknownSetOf(message));
    return true;
  }

  // False for bytes that are no message. The first then leaves the set as it was, the others empty.
  bool MergeFromCodedStream(io::CodedInputStream* input);
  bool ParseFromCodedStream(io::CodedInputStream* input);
  bool ParseFromZeroCopyStream(io::ZeroCopyInputStream* input);
  bool ParseFromString(std::string_view bytes);
  bool ParseFromArray(const void* data, int size);
  bool SerializeToString(std::string* out) const;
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
