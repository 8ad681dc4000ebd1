// The C++ types of tensor elements.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#include "onnxlight/model/data_type.h"
#include "onnxlight/model/float_codec.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

// The element types, such as kFloat and kInt64. Their numbers are those of TensorProto::DataType.
using tensors::DataType;
using enum tensors::DataType;

// An element of a float16 tensor. It has no arithmetic, so convert it to float. The conversion from
// float rounds to the nearest value, and ties to the even one.
struct Float16 {
  Float16() = default;
  explicit Float16(float value)
      : bits(static_cast<uint16_t>(tensors::kFloat16Format.Encode(value))) {}
  explicit operator float() const { return tensors::kFloat16Format.Decode(bits); }

  uint16_t bits;
};

// An element of a bfloat16 tensor. It converts as Float16 does.
struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) : bits(tensors::EncodeBfloat16(value)) {}
  explicit operator float() const { return tensors::DecodeBfloat16(bits); }

  uint16_t bits;
};

// The element type for the C++ type T, which is bool, an integer, float, double, Float16, BFloat16
// or std::string. Any other T fails to compile.
template <class T>
inline constexpr DataType kTypeOf = tensors::DataTypeOf<T>();
template <>
inline constexpr DataType kTypeOf<Float16> = kFloat16;
template <>
inline constexpr DataType kTypeOf<BFloat16> = kBfloat16;
template <>
inline constexpr DataType kTypeOf<std::string> = kString;

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
