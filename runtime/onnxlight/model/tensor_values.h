// Reads and writes the elements of a TensorProto, whether it stores them in raw_data or in a typed
// field. If a tensor cannot give or take what is asked, these functions throw a
// std::invalid_argument that names it, and leave it unchanged. docs/tensors.md has examples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "onnxlight/model/data_type.h"
#include "onnxlight/wire/byte_span.h"
#include "onnxlight/wire/options.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

// Returns the elements as bytes, in the layout of raw_data. The result shares raw_data if the
// tensor has it, and else holds a packed copy of the typed field. It stays valid after the tensor
// is gone, unless the bytes are borrowed with no owner. Throws if the amount of data does not match
// the shape, if the data was skipped or is not loaded, and for strings and segments.
ONNX_LIGHT_PROTO_API utils::ByteSpan RawBytes(const TensorProto& tensor);

// Returns a copy of the elements of a string tensor. Throws if it has another type, or if their
// number does not match the shape.
ONNX_LIGHT_PROTO_API std::vector<std::string> ReadStrings(const TensorProto& tensor);
// Makes the tensor a string tensor of this shape, with a copy of `values`. Throws if their number
// does not match the shape.
ONNX_LIGHT_PROTO_API void SetStrings(TensorProto& tensor, const std::vector<int64_t>& dims,
                                     const std::vector<std::string>& values);

// Returns the number of values that the shape calls for. A complex element counts as two.
ONNX_LIGHT_PROTO_API size_t CountValues(const TensorProto& tensor);
// Converts `count` values, starting at index `first`, to `out_type`, and writes them to `out`,
// which must have room for them. `raw` is the tensor's RawBytes. Use this to read a large tensor in
// pieces. It throws as ReadValues does, and for a range that the tensor does not have.
ONNX_LIGHT_PROTO_API void ConvertValues(const TensorProto& tensor, const utils::ByteSpan& raw,
                                        size_t first, size_t count, DataType out_type, void* out);
// Does what SetValues does, for `count` values of the type `values_type` that lie at `values`. It
// copies them.
ONNX_LIGHT_PROTO_API void StoreValues(TensorProto& tensor, int32_t data_type,
                                      const std::vector<int64_t>& dims, DataType values_type,
                                      const void* values, size_t count);

// Returns a copy of the elements, unpacked and converted to T. float and double read any numeric
// tensor, and get two values for each complex element. An integer type reads integers and bools,
// and throws for a value that does not fit it. bool reads as uint8_t does, and gives true for all
// but 0. std::string reads strings. For a tensor whose data is missing, it throws as RawBytes does.
template <class T>
std::vector<T> ReadValues(const TensorProto& tensor) {
  if constexpr (std::is_same_v<T, std::string>) {
    return ReadStrings(tensor);
  } else if constexpr (std::is_same_v<T, bool>) {
    const std::vector<uint8_t> bytes = ReadValues<uint8_t>(tensor);
    return {bytes.begin(), bytes.end()};
  } else {
    const utils::ByteSpan raw = RawBytes(tensor);
    std::vector<T> values(CountValues(tensor));
    ConvertValues(tensor, raw, 0, values.size(), DataTypeOf<T>(), values.data());
    return values;
  }
}

// Returns the element type that SetValues and MakeTensor give to values of type T unless told
// otherwise.
template <class T>
constexpr int32_t DefaultDataType() {
  if constexpr (std::is_same_v<T, std::string>) {
    return kString;
  } else {
    return DataTypeOf<T>();
  }
}

// Replaces the type, the shape and the elements of the tensor, and removes its EXTERNAL mark.
// Numbers are converted to `data_type` and stored in raw_data, packed if that type has fewer than 8
// bits. For strings, `data_type` is ignored. Throws if the number of values does not match `dims`,
// if an integer does not fit, or if floating-point values are given for an integer type.
template <class T>
void SetValues(TensorProto& tensor, const std::vector<int64_t>& dims, const std::vector<T>& values,
               [[maybe_unused]] int32_t data_type = DefaultDataType<T>()) {
  if constexpr (std::is_same_v<T, std::string>) {
    SetStrings(tensor, dims, values);
  } else if constexpr (std::is_same_v<T, bool>) {
    SetValues(tensor, dims, std::vector<uint8_t>(values.begin(), values.end()), data_type);
  } else {
    StoreValues(tensor, data_type, dims, DataTypeOf<T>(), values.data(), values.size());
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
