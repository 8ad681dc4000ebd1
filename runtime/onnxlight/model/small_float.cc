#include "onnxlight/model/small_float.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "onnxlight/model/data_type.h"
#include "onnxlight/wire/error.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr uint32_t kE8M0Nan = 0xFF;
constexpr int kE8M0Bias = 127;

enum class Specials : uint8_t {
  kIeee,
  kNanIsAllOnes,
  kNanIsNegativeZero,
  kNone,
};

struct Format {
  uint32_t sign() const { return 1U << (exponent_bits + mantissa_bits); }
  // Of the largest finite value.
  uint32_t largest() const {
    const uint32_t reserved = specials == Specials::kIeee           ? 1U << mantissa_bits
                              : specials == Specials::kNanIsAllOnes ? 1
                                                                    : 0;
    return sign() - 1 - reserved;
  }

  int exponent_bits;
  int mantissa_bits;
  int bias;
  Specials specials;
};

Format FormatOf(int32_t data_type) {
  switch (data_type) {
    case kFloat16:
      return {5, 10, 15, Specials::kIeee};
    case kBfloat16:
      return {8, 7, 127, Specials::kIeee};
    case kFloat8E4M3FN:
      return {4, 3, 7, Specials::kNanIsAllOnes};
    case kFloat8E4M3FNUZ:
      return {4, 3, 8, Specials::kNanIsNegativeZero};
    case kFloat8E5M2:
      return {5, 2, 15, Specials::kIeee};
    case kFloat8E5M2FNUZ:
      return {5, 2, 16, Specials::kNanIsNegativeZero};
    case kFloat6E2M3:
      return {2, 3, 1, Specials::kNone};
    case kFloat6E3M2:
      return {3, 2, 3, Specials::kNone};
    case kFloat4E2M1:
      return {2, 1, 1, Specials::kNone};
    default:
      wire::Fail({NameOf(data_type), " is not a small floating-point type"});
  }
}

uint32_t EncodeE8M0(double value) {
  if (std::isnan(value)) return kE8M0Nan;
  int exponent = 0;
  const double fraction = std::frexp(std::clamp(std::fabs(value), 0x1p-127, 0x1p127), &exponent);
  return static_cast<uint32_t>(kE8M0Bias + exponent - (fraction == 0.5 ? 1 : 0));
}

}  // namespace

double DecodeSmallFloat(int32_t data_type, uint32_t bits) {
  if (data_type == kFloat8E8M0) {
    return bits == kE8M0Nan ? kNan : std::ldexp(1.0, static_cast<int>(bits) - kE8M0Bias);
  }
  const Format format = FormatOf(data_type);
  if (format.specials == Specials::kNanIsNegativeZero && bits == format.sign()) return kNan;
  const uint32_t magnitude = bits & (format.sign() - 1);
  const uint32_t one = 1U << format.mantissa_bits;
  const int exponent = static_cast<int>(magnitude / one);
  double value = std::ldexp(magnitude % one + (exponent != 0 ? one : 0),
                            std::max(exponent, 1) - format.bias - format.mantissa_bits);
  if (magnitude > format.largest()) {
    const bool infinite = format.specials == Specials::kIeee && magnitude % one == 0;
    value = infinite ? std::numeric_limits<double>::infinity() : kNan;
  }
  return (bits & format.sign()) != 0 ? -value : value;
}

uint32_t EncodeSmallFloat(int32_t data_type, double value) {
  if (data_type == kFloat8E8M0) return EncodeE8M0(value);
  const Format format = FormatOf(data_type);
  const uint32_t sign = std::signbit(value) ? format.sign() : 0;
  const bool has_negative_zero = format.specials != Specials::kNanIsNegativeZero;
  if (std::isnan(value)) {
    if (format.specials == Specials::kNone) wire::Fail({NameOf(data_type), " has no NaN"});
    return has_negative_zero ? sign | (format.sign() - 1) : format.sign();
  }
  const double size = std::min(std::fabs(value), 0x1p200);
  const int exponent = std::max(size == 0 ? 0 : std::ilogb(size) + format.bias, 1);
  // A mantissa that rounds up to the next power of two carries into the exponent.
  const auto steps = static_cast<uint32_t>(
      std::nearbyint(std::ldexp(size, format.mantissa_bits + format.bias - exponent)));
  const uint32_t limit = format.largest() + (InfoOf(data_type).bits == 16 ? 1 : 0);
  const uint32_t magnitude =
      std::min((static_cast<uint32_t>(exponent - 1) << format.mantissa_bits) + steps, limit);
  return magnitude != 0 || has_negative_zero ? sign | magnitude : 0;
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
