#include "onnxlight/model/tensor_view.h"

#include <algorithm>
#include <stdexcept>

#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {
namespace {

constexpr uint32_t kKeyField = 1;
constexpr uint32_t kValueField = 2;

std::string_view TextOf(const Message& message, uint32_t number) {
  const wire::FieldEntry* field = message._type().Find(number);
  if (field == nullptr || wire::CountValues(message, *field) == 0) return {};
  return wire::BytesOf(*field, wire::ValueAt(message, *field));
}

void SetText(Message& message, uint32_t number, const std::string& text) {
  *static_cast<std::string*>(wire::MutableValue(message, *message._type().Find(number))) = text;
}

}  // namespace

int TensorView::Count(uint32_t number) const {
  return Field(number) != nullptr ? wire::CountValues(*tensor_, *Field(number)) : 0;
}

void* TensorView::Mutable(uint32_t number) const {
  if (Field(number) == nullptr) {
    wire::Fail({Describe(), ": this version of onnx.proto has no TensorProto field ", number});
  }
  return wire::MutableValue(*tensor_, *Field(number));
}

void TensorView::Clear(uint32_t number) const {
  if (Field(number) == nullptr) return;
  wire::Internals::FreeField(*tensor_, tensor_->_type().IndexOf(*Field(number)));
}

int32_t TensorView::Int32(uint32_t number) const {
  if (Count(number) == 0) return 0;
  return wire::Access<int32_t>::Get(wire::ValueAt(*tensor_, *Field(number)));
}

std::string_view TensorView::name() const { return TextOf(*tensor_, kNameField); }

std::span<const int64_t> TensorView::dims() const {
  const auto& array = wire::SlotAs<wire::Array>(*tensor_, *Field(kDimsField));
  return {array.data<int64_t>(), static_cast<size_t>(array.size())};
}

void TensorView::Reshape(int32_t data_type, std::span<const int64_t> dims) const {
  ClearValues();
  RemoveMark();
  Clear(kSegmentField);
  Clear(kDimsField);
  for (const int64_t dim : dims) wire::Access<int64_t>::Set(Mutable(kDimsField), dim);
  wire::Access<int32_t>::Set(Mutable(kDataTypeField), data_type);
}

bool TensorView::has_raw_data() const {
  return wire::HasBit(*tensor_, tensor_->_type().IndexOf(*Field(kRawDataField)));
}

void TensorView::ClearValues() const {
  for (const uint32_t number : {kFloatDataField, kInt32DataField, kStringDataField, kInt64DataField,
                                kRawDataField, kDoubleDataField, kUint64DataField}) {
    Clear(number);
  }
}

bool TensorView::is_unloaded() const {
  if (!is_marked_external()) return false;
  const wire::ByteBlock::Extras* extras = wire::ByteBlock::FindExtras(raw_data());
  return (extras != nullptr && extras->note) || (!has_raw_data() && !has_typed_values());
}

Entries TensorView::external_data() const {
  Entries entries(static_cast<size_t>(Count(kExternalDataField)));
  for (size_t i = 0; i < entries.size(); ++i) {
    const auto& entry = *static_cast<const Message*>(
        wire::ValueAt(*tensor_, *Field(kExternalDataField), static_cast<int>(i)));
    entries[i].first = TextOf(entry, kKeyField);
    entries[i].second = TextOf(entry, kValueField);
  }
  return entries;
}

void TensorView::MarkExternal(const Entries& entries) const {
  Clear(kExternalDataField);
  for (const auto& [key, value] : entries) {
    auto& entry = *static_cast<Message*>(Mutable(kExternalDataField));
    SetText(entry, kKeyField, key);
    SetText(entry, kValueField, value);
  }
  wire::Access<int32_t>::Set(Mutable(kDataLocationField), 1);
}

void TensorView::RemoveMark() const {
  Clear(kExternalDataField);
  Clear(kDataLocationField);
}

uint64_t TensorView::ElementCount() const {
  const std::span<const int64_t> shape = dims();
  if (std::ranges::any_of(shape, [](int64_t dim) { return dim < 0; })) {
    Refuse({"its shape has a negative dimension"});
  }
  if (std::ranges::count(shape, 0) != 0) return 0;
  int64_t count = 1;
  for (const int64_t dim : shape) {
    if (wire::MultiplyOverflows(count, dim, &count)) Refuse({"the size of its shape overflows"});
  }
  return static_cast<uint64_t>(count);
}

std::optional<uint64_t> TensorView::RawSize() const {
  const uint64_t bits = InfoOf(data_type()).bits;
  if (bits == 0 || Count(kSegmentField) != 0) return std::nullopt;
  const uint64_t count = ElementCount();
  if (count / 8 >= INT64_MAX / bits) Refuse({"the size of its shape overflows"});
  return count / 8 * bits + (count % 8 * bits + 7) / 8;
}

std::string TensorView::Describe() const {
  constexpr size_t kLongestShape = 100;
  std::string shape;
  for (const int64_t dim : dims()) {
    if (shape.size() > kLongestShape) {
      shape += ",...";
      break;
    }
    shape += wire::Concat({shape.empty() ? "" : ",", dim});
  }
  return wire::Concat(
      {"tensor ", utils::Quoted(name()), " (", NameOf(data_type()), "[", shape, "])"});
}

void TensorView::Refuse(std::initializer_list<wire::Piece> cause) const {
  throw std::invalid_argument(wire::Concat({Describe(), ": ", wire::Concat(cause)}));
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
