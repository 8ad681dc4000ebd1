// The one conversion between float and the narrower floating-point types. It is inline and has no
// branches, so that loops over it are vectorized. It needs C++20. Internal to onnxlight;
// small_float.h has the conversions for programs.
#pragma once

#include <bit>
#include <cstdint>

#include "onnxlight/system/config.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {

// A format of 16 bits or fewer, with under 8 bits of exponent. The last three members are codes
// without their sign.
struct FloatFormat {
  // Rounds to the nearest, ties to even.
  constexpr int32_t Encode(float value) const {
    const auto word = std::bit_cast<int32_t>(value);
    const int32_t size = word & 0x7fffffff;
    const int dropped = 23 - mantissa_bits;
    const int32_t rebiased = size - ((127 - bias) << 23);
    const int32_t normal =
        (rebiased + (1 << (dropped - 1)) - 1 + (rebiased >> dropped & 1)) >> dropped;
    // The last bit of this float has the weight of the least subnormal, so the sum rounds.
    const int32_t anchor = (128 - bias + dropped) << 23;
    const int32_t subnormal =
        std::bit_cast<int32_t>(std::bit_cast<float>(size) + std::bit_cast<float>(anchor)) - anchor;
    int32_t code = Select(rebiased < 1 << 23, subnormal, normal);
    code = Select(code > largest, overflow, code);
    code = Select(size > kInfinity, nan, code);
    return code | (word >> 31 & Select(code == 0, sign_of_zero, sign));
  }

  // Exact. Codes past the largest number are infinity or NaN, whose payload is kept.
  constexpr float Decode(int32_t code) const {
    const int32_t size = code & (sign - 1);
    const int32_t shifted = size << (23 - mantissa_bits);
    const int32_t special = kInfinity | shifted;
    const int32_t normal = Select(size > largest, special, shifted + ((127 - bias) << 23));
    const auto least = std::bit_cast<float>((128 - bias - mantissa_bits) << 23);
    const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(size) * least);
    int32_t word = Select(size < 1 << mantissa_bits, subnormal, normal);
    // A format without a negative zero uses that code for NaN.
    word = Select(sign_of_zero == 0 && code == sign, kQuietNan, word);
    return std::bit_cast<float>(word | Select((code & sign) != 0, INT32_MIN, 0));
  }

  int mantissa_bits;
  int bias;
  int32_t sign;
  int32_t sign_of_zero;
  int32_t largest;
  int32_t overflow;
  int32_t nan;

 private:
  static constexpr int32_t kInfinity = 0x7f800000;
  static constexpr int32_t kQuietNan = 0x7fc00000;

  // With masks, as a branch around float arithmetic keeps a loop from being vectorized.
  static constexpr int32_t Select(bool condition, int32_t a, int32_t b) {
    return b ^ ((a ^ b) & -static_cast<int32_t>(condition));
  }
};

inline constexpr FloatFormat kFloat16Format{10, 15, 0x8000, 0x8000, 0x7bff, 0x7c00, 0x7e00};

// With `saturate`, a float8 type gives its largest number for what is past it. Throws for
// bfloat16, float8e8m0 and what is no small float.
ONNX_LIGHT_PROTO_API FloatFormat FloatFormatOf(int32_t data_type, bool saturate);

constexpr uint16_t EncodeBfloat16(float value) {
  const auto word = std::bit_cast<uint32_t>(value);
  const bool is_nan = (word & 0x7fffffff) > 0x7f800000;
  return static_cast<uint16_t>((is_nan ? word | 0x400000 : word + 0x7fff + (word >> 16 & 1)) >> 16);
}

constexpr float DecodeBfloat16(uint16_t code) { return std::bit_cast<float>(uint32_t{code} << 16); }

enum class E8M0Rounding : uint8_t { kUp, kDown, kNearest };

// The sign is dropped. Without `saturate`, what is out of range becomes NaN.
ONNX_LIGHT_PROTO_API uint8_t EncodeE8M0(float value, E8M0Rounding rounding, bool saturate);

// The neighbour whose last bit is set, unless the value is exact. Rounding that to fewer bits
// gives what rounding the double would.
constexpr float RoundToOddFloat(double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_beyond = value > 0 ? nearest > value : nearest < value;
  const bool is_inexact = nearest > value || nearest < value;
  const uint32_t word = std::bit_cast<uint32_t>(nearest) - (is_beyond ? 1 : 0);
  return std::bit_cast<float>(word | (is_inexact ? 1U : 0U));
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
