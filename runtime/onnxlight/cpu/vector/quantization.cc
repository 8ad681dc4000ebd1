// Between floats and bytes, with one scale for a whole tensor.
#include "onnxlight/cpu/vector/quantization.h"

#include <cmath>
#include <mutex>

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/quantization.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// Widens [low, high] to the values that are not NaN.
void WidenRange(const float* x, int64_t count, float& low, float& high) {
  constexpr int kAtOnce = 4;
  Floats lows[kAtOnce];
  Floats highs[kAtOnce];
  ONNXLIGHT_UNROLLED
  for (int j = 0; j < kAtOnce; ++j) lows[j] = highs[j] = Zeros();
  int64_t i = 0;
  for (; i + kAtOnce * kLanes <= count; i += kAtOnce * kLanes) {
    ONNXLIGHT_UNROLLED
    for (int j = 0; j < kAtOnce; ++j) {
      const Floats v = Load(x + i + j * kLanes);
      lows[j] = AtMost(lows[j], v);
      highs[j] = AtLeast(highs[j], v);
    }
  }
  Floats least = hn::Min(hn::Min(lows[0], lows[1]), hn::Min(lows[2], lows[3]));
  Floats most = hn::Max(hn::Max(highs[0], highs[1]), hn::Max(highs[2], highs[3]));
  for (; i < count; i += kLanes) {
    const Floats v = LoadUpTo(x + i, count - i);
    least = AtMost(least, v);
    most = AtLeast(most, v);
  }
  low = std::min(low, hn::GetLane(hn::MinOfLanes(kFloats, least)));
  high = std::max(high, hn::GetLane(hn::MaxOfLanes(kFloats, most)));
}

void QuantizeRun(const float* x, uint8_t* y, int64_t count, float scale, int zero, uint8_t flip) {
  const auto low = static_cast<float>(-zero);
  const Rounder round({low, low + 255, zero ^ flip});
  const auto quantize = [&](Floats v) HWY_ATTR {
    return round(AtLeast(Splat(low), v / Splat(scale)));  // A NaN becomes `low`.
  };
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) StoreCodes(quantize(Load(x + i)), y + i, kLanes);
  if (i != count) StoreCodes(quantize(LoadFirst(x + i, count - i)), y + i, count - i);
}

void DequantizeRun(const uint8_t* x, float* y, int64_t count, float scale, int zero, uint8_t flip) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    const Ints steps = hn::Xor(LoadCodes(x + i, kLanes), SplatInt(flip)) - SplatInt(zero);
    Store(hn::ConvertTo(kFloats, steps) * Splat(scale), y + i);
  }
  for (; i < count; ++i) y[i] = static_cast<float>((x[i] ^ flip) - zero) * scale;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

constexpr double kCostOfElement = 0.5;

std::optional<ByteScheme> ByteScheme::Of(const Tensor& scale, const Tensor* zero, DataType type) {
  const auto is_one = [](const Tensor& x) { return x.size() == 1 && x.rank() <= 1; };
  if (!IsByte(type) || scale.type() != kFloat || !is_one(scale) ||
      (zero != nullptr && (zero->type() != type || !is_one(*zero)))) {
    return std::nullopt;
  }
  const uint8_t flip = FlipOf(type);
  const uint8_t byte = zero != nullptr ? *static_cast<const uint8_t*>(zero->bytes()) : 0;
  return ByteScheme{*scale.Data<float>(), byte ^ flip, flip};
}

std::optional<ByteScheme> ByteScheme::Read(Attributes& attrs, std::string_view name) {
  const std::vector<float> values = attrs.Floats(name);
  if (values.empty()) return std::nullopt;
  Require(values.size() == 3 && values[1] >= 0 && values[1] <= 255,
          {"the attribute ", name, " holds no scale and zero point"});
  return ByteScheme{values[0], static_cast<int>(values[1]),
                    FlipOf(values[2] != 0 ? kInt8 : kUint8)};
}

CodeRange ByteScheme::Range(const Activation& clamp) const {
  const auto steps = [&](float bound) {
    return std::clamp(bound / scale, static_cast<float>(-zero), static_cast<float>(255 - zero));
  };
  return {steps(clamp.alpha), steps(clamp.beta), zero ^ flip};
}

void ByteScheme::Quantize(const float* x, uint8_t* y, int64_t count) const {
  ONNXLIGHT_DISPATCH(QuantizeRun)(x, y, count, scale, zero, flip);
}

Tensor ByteScheme::Quantize(RuntimeContext& rt, const Tensor& x) const {
  Tensor codes = rt.Allocate(type(), x.shape());
  auto* y = static_cast<uint8_t*>(codes.mutable_bytes());
  rt.ParallelFor(x.size(), kCostOfElement, [&](int64_t begin, int64_t end) {
    Quantize(x.Data<float>() + begin, y + begin, end - begin);
  });
  return codes;
}

namespace {

class Quantize final : public TunedKernel {
  bool TryRun(RuntimeContext& rt) override {
    const Tensor* zero = rt.OptionalInput(2);
    const auto scheme = ByteScheme::Of(rt.Input(1), zero, zero != nullptr ? zero->type() : kUint8);
    if (!scheme || rt.Input(0).type() != kFloat) return false;
    rt.SetOutput(0, scheme->Quantize(rt, rt.Input(0)));
    return true;
  }
};

class Dequantize final : public TunedKernel {
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const auto scheme = ByteScheme::Of(rt.Input(1), rt.OptionalInput(2), x.type());
    if (!scheme) return false;
    auto* y = rt.Output<float>(0, x.shape());
    rt.ParallelFor(x.size(), kCostOfElement, [&](int64_t begin, int64_t end) {
      ONNXLIGHT_DISPATCH(DequantizeRun)
      (static_cast<const uint8_t*>(x.bytes()) + begin, y + begin, end - begin, scheme->scale,
       scheme->zero, scheme->flip);
    });
    return true;
  }
};

template <class Kernel>
TunedKernel* MakeIfSimple(Attributes& attrs, RuntimeContext& rt) {
  for (const char* name : {"block_size", "output_dtype", "precision"}) {
    if (attrs.Int(name, 0) != 0) return Decline(rt, wire::Concat({"it sets ", name}));
  }
  attrs.Ignore("axis");      // There is one scale.
  attrs.Ignore("saturate");  // It is for 8-bit floats.
  return new Kernel();
}

class DynamicQuantize final : public TunedKernel {
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (x.type() != kFloat) return false;
    float low = 0;
    float high = 0;
    std::mutex mutex;
    rt.ParallelFor(x.size(), kCostOfElement, [&](int64_t begin, int64_t end) {
      float least = 0;
      float most = 0;
      ONNXLIGHT_DISPATCH(WidenRange)(x.Data<float>() + begin, end - begin, least, most);
      const std::lock_guard lock(mutex);
      low = std::min(low, least);
      high = std::max(high, most);
    });
    const float scale = low == high ? 1 : (high - low) / 255;
    if (!std::isnormal(scale)) return false;
    const auto zero = static_cast<uint8_t>(std::min(std::nearbyint(-low / scale), 255.0F));
    rt.SetOutput(0, ByteScheme{scale, zero, 0}.Quantize(rt, x));
    *rt.Output<float>(1, {}) = scale;
    *rt.Output<uint8_t>(2, {}) = zero;
    return true;
  }
};

}  // namespace

void RegisterQuantization(Backend& backend) {
  Replace(backend, "QuantizeLinear", MakeIfSimple<Quantize>);
  Replace(backend, "DequantizeLinear", MakeIfSimple<Dequantize>);
  Replace(backend, "DynamicQuantizeLinear", Make<DynamicQuantize>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
