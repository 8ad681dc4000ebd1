#include "onnxlight/kernels/toolkit/small_floats.h"

#include <array>
#include <bit>
#include <cmath>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/map_elements.h"
#include "onnxlight/model/small_float.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr int32_t kInfinity = 0x7f800000;
constexpr int32_t kSizeMask = 0x7fffffff;

// With masks, as a branch around float arithmetic keeps a loop from being vectorized.
int32_t Select(bool condition, int32_t a, int32_t b) {
  return b ^ ((a ^ b) & -static_cast<int32_t>(condition));
}

// Rounds a float to a narrower format. The last three members are codes without their sign.
struct Encoder {
  int32_t operator()(int32_t word) const {
    const int32_t size = word & kSizeMask;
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

  int mantissa_bits;
  int bias;
  int32_t sign;
  int32_t sign_of_zero;
  int32_t largest;
  int32_t overflow;
  int32_t nan;
};

Encoder EncoderOf(DataType type, const Float8Rules& rules) {
  const int32_t fnuz_overflow = rules.saturate ? 0x7f : 0x80;
  const int32_t e4m3_overflow = rules.saturate ? 0x7e : 0x7f;
  const int32_t e5m2_overflow = rules.saturate ? 0x7b : 0x7c;
  switch (type) {
    case kFloat8E4M3FN:
      return {3, 7, 0x80, 0x80, 0x7e, e4m3_overflow, 0x7f};
    case kFloat8E4M3FNUZ:
      return {3, 8, 0x80, 0, 0x7f, fnuz_overflow, 0x80};
    case kFloat8E5M2:
      return {2, 15, 0x80, 0x80, 0x7b, e5m2_overflow, 0x7e};
    case kFloat8E5M2FNUZ:
      return {2, 16, 0x80, 0, 0x7f, fnuz_overflow, 0x80};
    // These have no NaN, which becomes -0.
    case kFloat6E2M3:
      return {3, 1, 0x20, 0x20, 0x1f, 0x1f, 0x20};
    case kFloat6E3M2:
      return {2, 3, 0x20, 0x20, 0x1f, 0x1f, 0x20};
    case kFloat4E2M1:
      return {1, 1, 0x8, 0x8, 0x7, 0x7, 0x8};
    default:
      FailType(type);
  }
}

int32_t EncodeFloat16(int32_t word) {
  return Encoder{10, 15, 0x8000, 0x8000, 0x7bff, 0x7c00, 0x7e00}(word);
}

int32_t DecodeFloat16(int32_t code) {
  const int32_t size = code & 0x7fff;
  const int32_t normal = (size << 13) + Select(size >= 0x7c00, 0x70000000, 0x38000000);
  const auto subnormal = std::bit_cast<int32_t>(static_cast<float>(size) * 0x1p-24F);
  return Select(size < 0x400, subnormal, normal) | (code & 0x8000) << 16;
}

// The sign is dropped.
int EncodeE8M0(float value, const Float8Rules& rules) {
  constexpr int kNan = 0xff;
  const float size = std::fabs(value);
  if (std::isnan(size)) return kNan;
  if (size < 0x1p-127F) return rules.saturate ? 0 : kNan;
  if (size > 0x1p127F) return rules.saturate ? kNan - 1 : kNan;
  int exponent = 0;
  const float fraction = std::frexp(size, &exponent);
  const bool rounds_up = rules.e8m0_rounding == Float8Rules::Rounding::kNearest
                             ? fraction >= 0.75F
                             : rules.e8m0_rounding == Float8Rules::Rounding::kUp && fraction > 0.5F;
  return exponent + (rounds_up ? 127 : 126);
}

// The neighbour whose last bit is set, unless the value is exact. Rounding that to fewer bits
// gives what rounding the double would.
uint32_t RoundToOddFloat(double value) {
  const auto nearest = static_cast<float>(value);
  const auto word = std::bit_cast<uint32_t>(nearest);
  if (nearest == value || std::isnan(value)) return word;
  return (std::fabs(nearest) > std::fabs(value) ? word - 1 : word) | 1;
}

Tensor FloatsToRound(RuntimeContext& rt, const Tensor& x) {
  if (x.type() == kFloat || BitsOf(x.type()) <= 16) return Convert(rt, x, kFloat);
  return MapElements<double, uint32_t>(rt, Convert(rt, x, kDouble), kFloat,
                                       [](double value) { return RoundToOddFloat(value); });
}

const float* ValuesOfCodes(DataType type) {
  using Table = std::array<float, 256>;
  static const auto tables = [] {
    std::array<Table, kFloat6E3M2 - kFloat8E4M3FN + 1> all{};
    for (int small = kFloat8E4M3FN; small <= kFloat6E3M2; ++small) {
      const tensors::DataTypeInfo& info = tensors::InfoOf(small);
      if (info.category != tensors::Category::kReal) continue;
      for (uint32_t code = 0; code < 1U << info.bits; ++code) {
        all[small - kFloat8E4M3FN][code] =
            static_cast<float>(tensors::DecodeSmallFloat(small, code));
      }
    }
    return all;
  }();
  return tables.at(type - kFloat8E4M3FN).data();
}

}  // namespace

Tensor DecodeSmallFloats(RuntimeContext& rt, const Tensor& x) {
  if (x.type() == kFloat16) {
    return MapElements<uint16_t, int32_t>(rt, x, kFloat,
                                          [](int32_t code) { return DecodeFloat16(code); });
  }
  if (x.type() == kBfloat16) {
    return MapElements<uint16_t, uint32_t>(rt, x, kFloat, [](uint32_t code) { return code << 16; });
  }
  const float* values = ValuesOfCodes(x.type());
  return MapElements<uint8_t, float>(rt, Unpacked(rt, x), kFloat,
                                     [values](uint8_t code) { return values[code]; });
}

Tensor EncodeSmallFloats(RuntimeContext& rt, const Tensor& x, DataType type,
                         const Float8Rules& rules) {
  const Tensor floats = FloatsToRound(rt, x);
  if (type == kFloat16) {
    return MapElements<int32_t, uint16_t>(rt, floats, type,
                                          [](int32_t word) { return EncodeFloat16(word); });
  }
  if (type == kBfloat16) {
    return MapElements<float, uint16_t>(rt, floats, type,
                                        [](float value) { return BFloat16(value).bits; });
  }
  if (type == kFloat8E8M0) {
    return MapElements<float, uint8_t>(rt, floats, type,
                                       [rules](float value) { return EncodeE8M0(value, rules); });
  }
  const DataType code_type = BitsOf(type) == 8 ? type : kUint8;
  return Packed(rt, MapElements<int32_t, uint8_t>(rt, floats, code_type, EncoderOf(type, rules)),
                type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
