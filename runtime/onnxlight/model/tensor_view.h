// A TensorProto seen through its table, so that the runtime serves any version of the schema.
// Internal to onnxlight.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "onnxlight/model/data_type.h"
#include "onnxlight/system/error.h"
#include "onnxlight/wire/reflection.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

enum TensorField : uint8_t {
  kDimsField = 1,
  kDataTypeField = 2,
  kSegmentField = 3,
  kFloatDataField = 4,
  kInt32DataField = 5,
  kStringDataField = 6,
  kInt64DataField = 7,
  kNameField = 8,
  kRawDataField = wire::kRawDataNumber,
  kDoubleDataField = 10,
  kUint64DataField = 11,
  kExternalDataField = 13,
  kDataLocationField = 14,
};

// Keys and values of external_data.
using Entries = std::vector<std::pair<std::string, std::string>>;

// A field that the schema lacks reads as absent, and cannot be set. Like a pointer, a view does not
// pass its constness on: only those who own the tensor may call what changes it.
class ONNX_LIGHT_PROTO_API TensorView {
 public:
  explicit TensorView(const Message& tensor) : tensor_(const_cast<Message*>(&tensor)) {}
  explicit TensorView(const TensorProto& tensor)
      : TensorView(reinterpret_cast<const Message&>(tensor)) {}

  Message& message() const { return *tensor_; }
  // Null if the schema lacks the field.
  const wire::FieldEntry* Field(uint32_t number) const { return tensor_->_type().Find(number); }
  int Count(uint32_t number) const;
  void* Mutable(uint32_t number) const;
  void Clear(uint32_t number) const;

  std::string_view name() const;
  int32_t data_type() const { return Int32(kDataTypeField); }
  std::span<const int64_t> dims() const;
  // Also resets the elements, wherever they were stored.
  void Reshape(int32_t data_type, std::span<const int64_t> dims) const;

  bool has_raw_data() const;
  utils::ByteSpan& raw_data() const {
    return wire::SlotAs<utils::ByteSpan>(*tensor_, *Field(kRawDataField));
  }
  void set_raw_data(utils::ByteSpan bytes) const {
    *static_cast<utils::ByteSpan*>(Mutable(kRawDataField)) = std::move(bytes);
  }
  // Whether the repeated field that belongs to the element type has elements.
  bool has_typed_values() const { return Count(InfoOf(data_type()).values_field) != 0; }
  void ClearValues() const;

  bool is_marked_external() const { return Int32(kDataLocationField) == 1; }
  // Marked, and with no bytes in memory but perhaps stale ones.
  bool is_unloaded() const;
  Entries external_data() const;
  void MarkExternal(const Entries& entries) const;
  void RemoveMark() const;

  // Both throw std::invalid_argument for a negative dimension or an overflow.
  uint64_t ElementCount() const;
  // What raw_data must measure; nothing for strings, segments and unknown types.
  std::optional<uint64_t> RawSize() const;

  // Such as `tensor "w" (float[2,3])`.
  std::string Describe() const;
  // Throws std::invalid_argument, starting with Describe().
  [[noreturn]] void Refuse(std::initializer_list<wire::Piece> cause) const;

 private:
  int32_t Int32(uint32_t number) const;

  Message* tensor_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
