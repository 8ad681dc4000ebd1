// Reads and writes the elements of a tensor, wherever it stores them. A tensor that cannot give
// what is asked is a std::invalid_argument that names it.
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

// The elements in the layout of raw_data, checked against the shape. Shares raw_data, or else packs
// the typed field.
ONNX_LIGHT_PROTO_API utils::ByteSpan RawBytes(const TensorProto& tensor);

ONNX_LIGHT_PROTO_API std::vector<std::string> ReadStrings(const TensorProto& tensor);
ONNX_LIGHT_PROTO_API void SetStrings(TensorProto& tensor, const std::vector<int64_t>& dims,
                                     const std::vector<std::string>& values);

// The untyped forms of the templates below. A complex element counts as two values. `raw` comes
// from RawBytes, and `out` gets its values from number `first`.
ONNX_LIGHT_PROTO_API size_t CountValues(const TensorProto& tensor);
ONNX_LIGHT_PROTO_API void ConvertValues(const TensorProto& tensor, const utils::ByteSpan& raw,
                                        size_t first, size_t count, DataType out_type, void* out);
ONNX_LIGHT_PROTO_API void StoreValues(TensorProto& tensor, int32_t data_type,
                                      const std::vector<int64_t>& dims, DataType values_type,
                                      const void* values, size_t count);

// float and double read any numeric tensor. An integer type reads integers and bools that fit it.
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

template <class T>
constexpr int32_t DefaultDataType() {
  if constexpr (std::is_same_v<T, std::string>) {
    return kString;
  } else {
    return DataTypeOf<T>();
  }
}

// Replaces the type, shape and elements. Numbers go to raw_data, converted as ReadValues converts,
// and packed where `data_type` has fewer than 8 bits.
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
