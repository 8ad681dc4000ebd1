#include "onnxlight/kernels/toolkit/small_floats.h"

#include <array>

#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/map_elements.h"
#include "onnxlight/model/small_float.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

Tensor FloatsToRound(RuntimeContext& rt, const Tensor& x) {
  if (x.type() == kFloat || BitsOf(x.type()) <= 16) return Convert(rt, x, kFloat);
  return MapElements<double, float>(rt, Convert(rt, x, kDouble), kFloat,
                                    [](double value) { return tensors::RoundToOddFloat(value); });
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
    return MapElements<uint16_t, float>(
        rt, x, kFloat, [](uint16_t code) { return tensors::kFloat16Format.Decode(code); });
  }
  if (x.type() == kBfloat16) {
    return MapElements<uint16_t, float>(
        rt, x, kFloat, [](uint16_t code) { return tensors::DecodeBfloat16(code); });
  }
  const float* values = ValuesOfCodes(x.type());
  return MapElements<uint8_t, float>(rt, Unpacked(rt, x), kFloat,
                                     [values](uint8_t code) { return values[code]; });
}

Tensor EncodeSmallFloats(RuntimeContext& rt, const Tensor& x, DataType type,
                         const Float8Rules& rules) {
  const Tensor floats = FloatsToRound(rt, x);
  if (type == kFloat16) {
    return MapElements<float, uint16_t>(rt, floats, type,
                                        [](float value) { return Float16(value).bits; });
  }
  if (type == kBfloat16) {
    return MapElements<float, uint16_t>(rt, floats, type,
                                        [](float value) { return BFloat16(value).bits; });
  }
  if (type == kFloat8E8M0) {
    return MapElements<float, uint8_t>(rt, floats, type, [rules](float value) {
      return tensors::EncodeE8M0(value, rules.e8m0_rounding, rules.saturate);
    });
  }
  const tensors::FloatFormat format = tensors::FloatFormatOf(type, rules.saturate);
  const auto encode = [format](float value) { return format.Encode(value); };
  const DataType code_type = BitsOf(type) == 8 ? type : kUint8;
  return Packed(rt, MapElements<float, uint8_t>(rt, floats, code_type, encode), type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
