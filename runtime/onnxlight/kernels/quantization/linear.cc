// QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear.
#include <algorithm>
#include <array>
#include <utility>

#include "onnxlight/kernels/quantization/granularity.h"
#include "onnxlight/kernels/quantization/quantization.h"
#include "onnxlight/kernels/toolkit/small_floats.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Input 2 as `type`, or zeros in its place.
Tensor ZeroPoints(RuntimeContext& rt, DataType type) {
  return rt.HasInput(2) ? Convert(rt, rt.Input(2), type) : rt.Zeros(type, rt.Input(1).shape());
}

// `zeros` are int32, and `divide` takes an element and its scale.
template <class T, class Divide>
Tensor ToIntegers(RuntimeContext& rt, const Granularity& granularity, const Tensor& x,
                  const Tensor& scales, const Tensor& zeros, DataType type, Divide divide) {
  const auto formula = [divide, round = IntegerRounder(type)](T value, T scale, int32_t zero) {
    return round(divide(value, scale), zero);
  };
  const int bits = BitsOf(type);
  if (bits == 16)
    return granularity.Map<uint16_t, T, T, int32_t>(rt, x, scales, zeros, type, formula);
  return Packed(rt,
                granularity.Map<uint8_t, T, T, int32_t>(rt, x, scales, zeros,
                                                        bits == 8 ? type : kUint8, formula),
                type);
}

constexpr auto kDivide = [](auto value, auto scale) { return value / scale; };

class QuantizeLinear final : public KernelBase {
 public:
  QuantizeLinear(Attributes& attrs, int opset)
      : axis_(attrs.Int("axis", 1)),
        block_size_(attrs.Int("block_size", 0)),
        output_type_(attrs.Type("output_dtype")),
        precision_(attrs.Type("precision")),
        scale_sets_precision_(opset >= 23),
        rules_(attrs) {}

  void Run(RuntimeContext& rt) override {
    const Tensor* zero = rt.OptionalInput(2);
    const Granularity granularity(rt.Input(0), rt.Input(1), zero, axis_, block_size_);
    const DataType implied_type = zero != nullptr ? zero->type() : kUint8;
    const DataType type = output_type_ != kUndefined ? output_type_ : implied_type;
    if (zero != nullptr) RequireType(*zero, type, "the zero point");
    const DataType precision = Precision(rt.Input(1).type());
    const auto operand = [&](int index) {
      return Convert(rt, Convert(rt, rt.Input(index), precision), Widened(precision));
    };
    const Tensor x = operand(0);
    const Tensor scales = operand(1);
    if (precision == kFloat16) {
      Quantize<float>(rt, granularity, x, scales, type,
                      [](float a, float b) { return static_cast<float>(Float16(a / b)); });
    } else if (precision == kBfloat16) {
      Quantize<float>(rt, granularity, x, scales, type,
                      [](float a, float b) { return static_cast<float>(BFloat16(a / b)); });
    } else {
      Dispatch(Reals(), precision,
               [&]<class T>() { Quantize<T>(rt, granularity, x, scales, type, kDivide); });
    }
  }

 private:
  // The type that the division is done in.
  DataType Precision(DataType scale_type) const {
    const DataType named = precision_ != kUndefined ? precision_ : scale_type;
    if (IsInteger(named)) return kDouble;
    const bool is_half = BitsOf(named) == 16 && (scale_sets_precision_ || precision_ != kUndefined);
    return is_half ? named : Widened(named);
  }

  template <class T, class Divide>
  void Quantize(RuntimeContext& rt, const Granularity& granularity, const Tensor& x,
                const Tensor& scales, DataType type, Divide divide) const {
    if (!IsSmallFloat(type) || BitsOf(type) > 8) {
      return rt.SetOutput(
          0, ToIntegers<T>(rt, granularity, x, scales, ZeroPoints(rt, kInt32), type, divide));
    }
    Tensor zeros = ZeroPoints(rt, kFloat);
    // Only -0 can be added to every value, -0 too, without changing it.
    if (BitsOf(type) == 8 || !rt.HasInput(2)) {
      std::ranges::replace(zeros.MutableValues<float>(), 0.0F, -0.0F);
    }
    const Tensor shifted = granularity.Map<T, T, T, float>(
        rt, x, scales, zeros, kTypeOf<T>,
        [divide](T value, T scale, float zero) { return divide(value, scale) + zero; });
    rt.SetOutput(0, EncodeSmallFloats(rt, shifted, type, rules_));
  }

  int64_t axis_;
  int64_t block_size_;
  DataType output_type_;
  DataType precision_;
  bool scale_sets_precision_;
  Float8Rules rules_;
};

class DequantizeLinear final : public KernelBase {
 public:
  explicit DequantizeLinear(Attributes& attrs)
      : axis_(attrs.Int("axis", 1)),
        block_size_(attrs.Int("block_size", 0)),
        output_type_(attrs.Type("output_dtype")) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor* zero = rt.OptionalInput(2);
    const Granularity granularity(x, rt.Input(1), zero, axis_, block_size_);
    if (zero != nullptr) RequireType(*zero, x.type(), "the zero point");
    const DataType type = output_type_ != kUndefined ? output_type_ : rt.Input(1).type();
    Require(type == kFloat || type == kFloat16 || type == kBfloat16,
            {"the output must be float, float16 or bfloat16; output_dtype or the scale gives its "
             "type"});
    Dispatch(Types<int8_t, uint8_t, int16_t, uint16_t, int32_t, float>(), x.type(), [&]<class T>() {
      using Difference = std::conditional_t<std::is_same_v<T, int32_t>, int64_t, decltype(+T())>;
      const Tensor y = granularity.Map<float, T, float, T>(
          rt, InputAs<T>(rt, 0), InputAs<float>(rt, 1), ZeroPoints(rt, kTypeOf<T>), kFloat,
          [](T value, float scale, T origin) {
            return static_cast<float>(Difference{value} - origin) * scale;
          });
      SetOutputAs(rt, 0, y, type);
    });
  }

 private:
  int64_t axis_;
  int64_t block_size_;
  DataType output_type_;
};

// The least and the greatest of 0 and the values that are not NaN.
std::pair<float, float> RangeWithZero(std::span<const float> values) {
  constexpr size_t kLanes = 32;
  std::array<float, kLanes> low{};
  std::array<float, kLanes> high{};
  for (size_t first = 0; first < values.size(); first += kLanes) {
    const size_t count = std::min(kLanes, values.size() - first);
    for (size_t i = 0; i < count; ++i) {
      const float value = values[first + i];
      low[i] = value < low[i] ? value : low[i];
      high[i] = value > high[i] ? value : high[i];
    }
  }
  return {std::ranges::min(low), std::ranges::max(high)};
}

void DynamicQuantizeLinear(RuntimeContext& rt) {
  const Tensor& x = rt.Input(0);
  RequireType(x, kFloat, "the input");
  const auto [low, high] = RangeWithZero(x.Values<float>());
  const float step = low == high ? 1 : (high - low) / 255;
  Tensor scale = rt.Allocate(kFloat, {});
  Tensor zero = rt.Allocate(kInt32, {});
  *scale.MutableData<float>() = step;
  *zero.MutableData<int32_t>() = IntegerRounder(kUint8)(-low / step, 0);
  rt.SetOutput(0, ToIntegers<float>(rt, Granularity(x), x, scale, zero, kUint8, kDivide));
  rt.SetOutput(1, scale);
  SetOutputAs(rt, 2, zero, kUint8);
}

}  // namespace

void RegisterLinearQuantizationKernels() {
  Register<QuantizeLinear>("QuantizeLinear", {2, 3});
  Register<DequantizeLinear>("DequantizeLinear", {2, 3});
  Register("DynamicQuantizeLinear", {1, 1, 3}, DynamicQuantizeLinear);
  // onnxruntime's quantizer writes these for 4- and 16-bit types before opset 21.
  Register<QuantizeLinear>("com.microsoft:QuantizeLinear", {2, 3});
  Register<DequantizeLinear>("com.microsoft:DequantizeLinear", {2, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
