#include "onnxlight/model/small_float.h"

#include <cmath>
#include <limits>

#include "onnxlight/model/data_type.h"
#include "onnxlight/model/float_codec.h"
#include "onnxlight/system/error.h"

namespace ONNX_LIGHT_NAMESPACE::tensors {
namespace {

constexpr uint8_t kE8M0Nan = 0xff;
constexpr int kE8M0Bias = 127;

}  // namespace

FloatFormat FloatFormatOf(int32_t data_type, bool saturate) {
  const int32_t fnuz_overflow = saturate ? 0x7f : 0x80;
  const int32_t e4m3_overflow = saturate ? 0x7e : 0x7f;
  const int32_t e5m2_overflow = saturate ? 0x7b : 0x7c;
  switch (data_type) {
    case kFloat16:
      return kFloat16Format;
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
      wire::Fail({NameOf(data_type), " is not a small floating-point type"});
  }
}

uint8_t EncodeE8M0(float value, E8M0Rounding rounding, bool saturate) {
  const float size = std::fabs(value);
  if (std::isnan(size)) return kE8M0Nan;
  if (size < 0x1p-127F) return saturate ? 0 : kE8M0Nan;
  if (size > 0x1p127F) return saturate ? kE8M0Nan - 1 : kE8M0Nan;
  int exponent = 0;
  const float fraction = std::frexp(size, &exponent);  // From a half up to one.
  const bool rounds_up = (rounding == E8M0Rounding::kUp && fraction > 0.5F) ||
                         (rounding == E8M0Rounding::kNearest && fraction >= 0.75F);
  return static_cast<uint8_t>(kE8M0Bias + exponent - (rounds_up ? 0 : 1));
}

double DecodeSmallFloat(int32_t data_type, uint32_t bits) {
  if (data_type == kBfloat16) return DecodeBfloat16(static_cast<uint16_t>(bits));
  if (data_type == kFloat8E8M0) {
    if (bits == kE8M0Nan) return std::numeric_limits<double>::quiet_NaN();
    return std::ldexp(1.0, static_cast<int>(bits) - kE8M0Bias);
  }
  return FloatFormatOf(data_type, true).Decode(static_cast<int32_t>(bits));
}

uint32_t EncodeSmallFloat(int32_t data_type, double value) {
  const float narrow = RoundToOddFloat(value);
  if (data_type == kBfloat16) return EncodeBfloat16(narrow);
  if (data_type == kFloat8E8M0) return EncodeE8M0(narrow, E8M0Rounding::kUp, true);
  const FloatFormat format = FloatFormatOf(data_type, true);
  if (std::isnan(value) && InfoOf(data_type).bits < 8) {
    wire::Fail({NameOf(data_type), " has no NaN"});
  }
  return static_cast<uint32_t>(format.Encode(narrow));
}

}  // namespace ONNX_LIGHT_NAMESPACE::tensors
