// The C++ types of tensor elements.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#include "onnxlight/model/data_type.h"
#include "onnxlight/model/float_codec.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

using tensors::DataType;
using enum tensors::DataType;

// Conversions from float round to the nearest, ties to even.
struct Float16 {
  Float16() = default;
  explicit Float16(float value)
      : bits(static_cast<uint16_t>(tensors::kFloat16Format.Encode(value))) {}
  explicit operator float() const { return tensors::kFloat16Format.Decode(bits); }

  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) : bits(tensors::EncodeBfloat16(value)) {}
  explicit operator float() const { return tensors::DecodeBfloat16(bits); }

  uint16_t bits;
};

template <class T>
inline constexpr DataType kTypeOf = tensors::DataTypeOf<T>();
template <>
inline constexpr DataType kTypeOf<Float16> = kFloat16;
template <>
inline constexpr DataType kTypeOf<BFloat16> = kBfloat16;
template <>
inline constexpr DataType kTypeOf<std::string> = kString;

}  // namespace ONNX_LIGHT_NAMESPACE::core::runtime
