// The C++ types of tensor elements.
#pragma once

#include <bit>
#include <cstdint>
#include <string>
#include <type_traits>

#include "onnxlight/model/data_type.h"

namespace ONNX_LIGHT_NAMESPACE::core::runtime {

using tensors::DataType;
using enum tensors::DataType;

// Conversions from float round to the nearest, ties to even.
struct Float16 {
  Float16() = default;
  explicit Float16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t size = word & 0x7fffffff;
    uint32_t result = size > 0x7f800000 ? 0x7e00 : 0x7c00;
    if (size < 0x38800000) {
      // A subnormal: the last bit of a float near 0.5 has its weight, so the sum does the rounding.
      result = std::bit_cast<uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7ff;
    } else if (size < 0x47800000) {
      result = (size - 0x38000000 + 0xfff + (size >> 13 & 1)) >> 13;
    }
    bits = static_cast<uint16_t>(result | (word >> 16 & 0x8000));
  }
  explicit operator float() const {
    const uint32_t size = bits & 0x7fffU;
    uint32_t word = (size << 13) + (size >= 0x7c00 ? 0x70000000U : 0x38000000U);
    if (size < 0x400) word = std::bit_cast<uint32_t>(static_cast<float>(size) * 0x1p-24F);
    return std::bit_cast<float>(word | (bits & 0x8000U) << 16);
  }

  uint16_t bits;
};

struct BFloat16 {
  BFloat16() = default;
  explicit BFloat16(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
    bits =
        static_cast<uint16_t>((is_nan ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1)) >> 16);
  }
  explicit operator float() const { return std::bit_cast<float>(uint32_t{bits} << 16); }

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
