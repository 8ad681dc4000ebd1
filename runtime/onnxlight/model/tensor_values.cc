#include "onnxlight/model/tensor_values.h"

#include <bit>
#include <cmath>
#include <memory>

#include "onnxlight/model/bit_packing.h"
#include "onnxlight/model/small_float.h"
#include "onnxlight/model/tensor_view.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {
namespace {

// Converts single values of one element type to another.
class Converter {
 public:
  Converter(const TensorView& tensor, int32_t from, int32_t to)
      : tensor_(tensor), from_type_(from), to_type_(to), from_(InfoOf(from)), to_(InfoOf(to)) {
    if (to_.bits == 0 || (IsFloating(from_) && !IsFloating(to_))) {
      tensor.Refuse({"values of ", NameOf(from), " do not convert to ", NameOf(to)});
    }
  }

  // `out` has room for exactly `count` values.
  void Run(const char* in, size_t first, size_t count, char* out) const {
    const unsigned in_bits = ValueBits(from_);
    const unsigned out_bits = ValueBits(to_);
    if (count == 0) return;
    if (from_type_ == to_type_ && in_bits >= 8) {
      std::memcpy(out, in + first * (in_bits / 8), count * (in_bits / 8));
      return;
    }
    std::memset(out, 0, static_cast<size_t>((uint64_t{count} * out_bits + 7) / 8));
    for (size_t i = 0; i < count; ++i) {
      PutBits(out, i, out_bits, Convert(GetBits(in, first + i, in_bits), first + i));
    }
  }

 private:
  static bool IsFloating(const DataTypeInfo& info) { return info.category >= Category::kReal; }

  int64_t Signed(uint64_t bits) const {
    const int unused = 64 - from_.bits;
    return static_cast<int64_t>(bits << unused) >> unused;
  }

  template <class Real>
  Real ToReal(uint64_t bits) const {
    if (from_.category == Category::kSigned) return static_cast<Real>(Signed(bits));
    if (!IsFloating(from_)) return static_cast<Real>(bits);
    if (ValueBits(from_) == 64) return static_cast<Real>(std::bit_cast<double>(bits));
    if (ValueBits(from_) == 32) return std::bit_cast<float>(static_cast<uint32_t>(bits));
    return static_cast<Real>(DecodeSmallFloat(from_type_, static_cast<uint32_t>(bits)));
  }

  uint64_t Convert(uint64_t bits, size_t index) const {
    if (from_.category == Category::kBoolean) bits = bits != 0 ? 1 : 0;
    if (IsFloating(to_)) {
      if (ValueBits(to_) == 64) return std::bit_cast<uint64_t>(ToReal<double>(bits));
      if (ValueBits(to_) == 32) return std::bit_cast<uint32_t>(ToReal<float>(bits));
      const auto value = ToReal<double>(bits);
      if (std::isnan(value) && to_.bits < 8)
        tensor_.Refuse({"value ", index, " does not fit ", to_.name, ", which has no NaN"});
      return EncodeSmallFloat(to_type_, value);
    }
    const bool negative = from_.category == Category::kSigned && Signed(bits) < 0;
    if (negative) bits = static_cast<uint64_t>(Signed(bits));
    const bool has_sign = to_.category == Category::kSigned;
    const unsigned width = to_.category == Category::kBoolean ? 1 : to_.bits - (has_sign ? 1 : 0);
    const uint64_t magnitude = negative ? ~bits : bits;
    if ((negative && !has_sign) || LowBits(magnitude, width) != magnitude) {
      tensor_.Refuse({"value ", index, " does not fit ", to_.name});
    }
    return bits;
  }

  TensorView tensor_;
  int32_t from_type_;
  int32_t to_type_;
  const DataTypeInfo& from_;
  const DataTypeInfo& to_;
};

// A tensor of the new shape, in which to find faults before the caller's is changed.
std::unique_ptr<Message> Draft(const TensorView& tensor, int32_t data_type,
                               const std::vector<int64_t>& dims, size_t count) {
  std::unique_ptr<Message> draft(tensor.message().New());
  const TensorView view(*draft);
  *static_cast<std::string*>(view.Mutable(kNameField)) = tensor.name();
  view.Reshape(data_type, dims);
  const uint64_t needed =
      view.ElementCount() * (InfoOf(data_type).category == Category::kComplex ? 2 : 1);
  if (count != needed) view.Refuse({count, " values were given, but its shape needs ", needed});
  return draft;
}

}  // namespace

size_t CountValues(const TensorProto& tensor) {
  const TensorView view(tensor);
  const bool complex = InfoOf(view.data_type()).category == Category::kComplex;
  const uint64_t count = view.ElementCount() * (complex ? 2 : 1);
  if (count > PTRDIFF_MAX) view.Refuse({"it is too large for this address space"});
  return static_cast<size_t>(count);
}

void ConvertValues(const TensorProto& tensor, const utils::ByteSpan& raw, size_t first,
                   size_t count, DataType out_type, void* out) {
  const TensorView view(tensor);
  if (view.RawSize() != raw.size() || first > CountValues(tensor) ||
      count > CountValues(tensor) - first) {
    view.Refuse({"it has no ", count, " values from number ", first});
  }
  Converter(view, view.data_type(), out_type)
      .Run(raw.data(), first, count, static_cast<char*>(out));
}

void StoreValues(TensorProto& tensor, int32_t data_type, const std::vector<int64_t>& dims,
                 DataType values_type, const void* values, size_t count) {
  const TensorView view(tensor);
  const std::unique_ptr<Message> draft = Draft(view, data_type, dims, count);
  const Converter converter(TensorView(*draft), values_type, data_type);
  auto raw =
      utils::ByteSpan::Allocate(static_cast<size_t>(TensorView(*draft).RawSize().value_or(0)));
  converter.Run(static_cast<const char*>(values), 0, count, raw.mutable_data());
  view.Reshape(data_type, dims);
  view.set_raw_data(std::move(raw));
}

std::vector<std::string> ReadStrings(const TensorProto& tensor) {
  const TensorView view(tensor);
  if (view.data_type() != kString) view.Refuse({"its elements are not strings"});
  const int count = view.Count(kStringDataField);
  if (static_cast<uint64_t>(count) != view.ElementCount()) {
    view.Refuse({"it has ", count, " strings, but its shape needs ", view.ElementCount()});
  }
  std::vector<std::string> values(static_cast<size_t>(count));
  for (int i = 0; i < count; ++i) {
    const wire::FieldEntry& field = *view.Field(kStringDataField);
    values[static_cast<size_t>(i)] = wire::BytesOf(field, wire::ValueAt(view.message(), field, i));
  }
  return values;
}

void SetStrings(TensorProto& tensor, const std::vector<int64_t>& dims,
                const std::vector<std::string>& values) {
  const TensorView view(tensor);
  Draft(view, kString, dims, values.size());
  view.Reshape(kString, dims);
  for (const std::string& value : values) {
    *static_cast<std::string*>(view.Mutable(kStringDataField)) = value;
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
