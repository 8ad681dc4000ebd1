// RawBytes, apart from the conversions, which a program that only loads and saves does not need.
#include <cstring>

#include "onnxlight/model/bit_packing.h"
#include "onnxlight/model/tensor_values.h"
#include "onnxlight/model/tensor_view.h"
#include "onnxlight/wire/byte_block.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

utils::ByteSpan RawBytes(const TensorProto& tensor) {
  const TensorView view(tensor);
  const std::optional<uint64_t> size = view.RawSize();
  if (view.Count(kSegmentField) != 0) view.Refuse({"it is a segment of a larger tensor"});
  if (!size) view.Refuse({"its elements have no raw form"});
  if (view.is_unloaded()) view.Refuse({"its external data is not loaded"});
  if (wire::SkippedSize(view.raw_data()) != 0)
    view.Refuse({"its data was skipped by skip_raw_data"});
  if (view.has_raw_data()) {
    if (view.raw_data().size() == *size) return view.raw_data().Share();
    view.Refuse({"raw_data has ", view.raw_data().size(), " bytes, but its shape needs ", *size});
  }

  // An entry of a typed field holds one element, half a complex one, or a byte of 2-bit or 4-bit
  // ones.
  const DataTypeInfo& info = InfoOf(view.data_type());
  const bool packed = info.bits == 2 || info.bits == 4;
  const unsigned bits = packed ? 8 : ValueBits(info);
  const uint64_t needed = packed ? *size : view.ElementCount() * (info.bits / bits);
  const auto count = static_cast<size_t>(view.Count(info.values_field));
  if (count != needed)
    view.Refuse({"it has ", count, " stored values, but its shape needs ", needed});
  auto raw = utils::ByteSpan::Allocate(static_cast<size_t>(*size));
  if (count == 0) return raw;
  const wire::FieldEntry& field = *view.Field(info.values_field);
  const auto* values = static_cast<const char*>(wire::ValueAt(view.message(), field));
  char* out = raw.mutable_data();
  if (bits == 8U * field.width) {
    std::memcpy(out, values, raw.size());
    return raw;
  }
  std::memset(out, 0, raw.size());
  for (size_t i = 0; i < count; ++i) {
    const uint64_t value = wire::LoadBits(values + i * field.width, field.width);
    PutBits(out, i, bits, info.category == Category::kBoolean && value != 0 ? 1 : value);
  }
  return raw;
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
