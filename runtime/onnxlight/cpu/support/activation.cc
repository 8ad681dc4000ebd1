#include "onnxlight/cpu/support/activation.h"

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/elementary.h"
#include "onnxlight/wire/error.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/support/activation.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

template <Activation::Kind kKind>
HWY_INLINE Floats Apply(Floats x, Floats alpha, Floats beta) {
  using enum Activation::Kind;
  switch (kKind) {
    case kClamp:
      return Clamped(x, alpha, beta);
    case kLeakyRelu:
      return hn::IfThenElse(hn::Lt(x, Zeros()), x * alpha, x);
    case kHardSigmoid:
      return Clamped(hn::MulAdd(x, alpha, beta), Zeros(), Splat(1));
    case kHardSwish:
      return x * Clamped(hn::MulAdd(x, alpha, beta), Zeros(), Splat(1));
    case kSigmoid:
      return Sigmoid(x);
    case kSilu:
      return x * Sigmoid(x * alpha);
    case kTanh:
      return Tanh(x);
    case kGelu:
      return Gelu(x);
    case kGeluTanh:
      return GeluTanh(x);
    case kErf:
      return Erf(x);
    case kExp:
      return Exp(x);
    case kSqrt:
      return hn::Sqrt(x);
    default:
      return x;
  }
}

template <Activation::Kind kKind>
void ActivateRows(const Activation& activation, const float* in, float* out, int64_t count,
                  int64_t rows, int64_t stride) {
  const Floats alpha = Splat(activation.alpha);
  const Floats beta = Splat(activation.beta);
  for (int64_t row = 0; row < rows; ++row) {
    const float* from = in + row * stride;
    float* to = out + row * stride;
    int64_t i = 0;
    // Two at a time, as each is a long chain of steps that wait for each other.
    for (; i + 2 * kLanes <= count; i += 2 * kLanes) {
      const Floats first = Apply<kKind>(Load(from + i), alpha, beta);
      const Floats second = Apply<kKind>(Load(from + i + kLanes), alpha, beta);
      Store(first, to + i);
      Store(second, to + i + kLanes);
    }
    for (; i < count; i += kLanes) {
      StoreUpTo(Apply<kKind>(LoadUpTo(from + i, count - i), alpha, beta), to + i, count - i);
    }
  }
}

using Loop = void (*)(const Activation&, const float*, float*, int64_t, int64_t, int64_t);

Loop LoopOf(Activation::Kind kind) {
  static constexpr Loop kLoops[] = {
      ActivateRows<Activation::kClamp>,       ActivateRows<Activation::kLeakyRelu>,
      ActivateRows<Activation::kHardSigmoid>, ActivateRows<Activation::kHardSwish>,
      ActivateRows<Activation::kSigmoid>,     ActivateRows<Activation::kSilu>,
      ActivateRows<Activation::kTanh>,        ActivateRows<Activation::kGelu>,
      ActivateRows<Activation::kGeluTanh>,    ActivateRows<Activation::kErf>,
      ActivateRows<Activation::kExp>,         ActivateRows<Activation::kSqrt>};
  return kLoops[kind];
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

namespace {

struct NamedFunction {
  std::string_view op_type;
  Activation::Kind kind;
};

constexpr NamedFunction kWithoutAttributes[] = {
    {"Sigmoid", Activation::kSigmoid}, {"Tanh", Activation::kTanh},
    {"Erf", Activation::kErf},         {"Exp", Activation::kExp},
    {"Sqrt", Activation::kSqrt},       {"Softplus", Activation::kSoftplus},
    {"Mish", Activation::kMish},       {"Softsign", Activation::kSoftsign},
    {"Abs", Activation::kAbs},         {"Neg", Activation::kNeg},
    {"Floor", Activation::kFloor},     {"Ceil", Activation::kCeil},
    {"Round", Activation::kRound},     {"Reciprocal", Activation::kReciprocal},
    {"Log", Activation::kLog},         {"Sin", Activation::kSin},
    {"Cos", Activation::kCos},         {"Tan", Activation::kTan},
    {"Asin", Activation::kAsin},       {"Acos", Activation::kAcos},
    {"Atan", Activation::kAtan},       {"Sinh", Activation::kSinh},
    {"Cosh", Activation::kCosh},       {"Asinh", Activation::kAsinh},
    {"Acosh", Activation::kAcosh},     {"Atanh", Activation::kAtanh}};

}  // namespace

std::optional<Activation> Activation::Of(std::string_view op_type,
                                         core::runtime::Attributes& attrs) {
  if (op_type == "Relu") return Activation{kClamp, 0};
  if (op_type == "LeakyRelu") return Activation{kLeakyRelu, attrs.Float("alpha", 0.01F)};
  if (op_type == "HardSigmoid") {
    return Activation{kHardSigmoid, attrs.Float("alpha", 0.2F), attrs.Float("beta", 0.5F)};
  }
  if (op_type == "HardSwish") return Activation{kHardSwish, 1.0F / 6, 0.5F};
  if (op_type == "Swish") return Activation{kSilu, attrs.Float("alpha", 1)};
  if (op_type == "Gelu") {
    return Activation{attrs.Choice("approximate", {"none", "tanh"}) == 0 ? kGelu : kGeluTanh};
  }
  if (op_type == "Elu") return Activation{kElu, attrs.Float("alpha", 1), 1};
  if (op_type == "Selu") {  // With the defaults of opset 6 and later.
    return Activation{kElu, attrs.Float("alpha", 1.67326319F), attrs.Float("gamma", 1.05070102F)};
  }
  if (op_type == "Celu" && attrs.Float("alpha", 1) > 0) {
    return Activation{kCelu, attrs.Float("alpha", 1)};
  }
  for (const NamedFunction& function : kWithoutAttributes) {
    if (function.op_type == op_type) return Activation{function.kind};
  }
  return std::nullopt;
}

std::vector<std::string_view> Activation::Operators() {
  std::vector<std::string_view> names{"Relu", "LeakyRelu", "HardSigmoid", "HardSwish", "Swish",
                                      "Gelu", "Elu",       "Selu",        "Celu"};
  for (const NamedFunction& function : kWithoutAttributes) names.push_back(function.op_type);
  return names;
}

Activation Activation::Power(float exponent) {
  if (exponent == 1) return {};
  if (exponent == 2) return {kSquare};
  if (exponent == 3) return {kCube};
  if (exponent == -1) return {kReciprocal};
  return {kPower, exponent};
}

Activation Activation::From(std::span<const float> values) {
  if (values.size() != 3 || !(values[0] >= 0 && values[0] <= static_cast<float>(kLastKind))) {
    wire::Fail({"the attribute activation names no function"});
  }
  return {static_cast<Kind>(values[0]), values[1], values[2]};
}

Activation Activation::Read(core::runtime::Attributes& attrs) {
  const std::vector<float> values = attrs.Floats("activation");
  return values.empty() ? Activation() : From(values);
}

void Activate(const Activation& activation, const float* in, float* out, int64_t count,
              int64_t rows, int64_t stride) {
  if (in == out && activation.is_identity()) return;
  if (activation.kind < Activation::kElu) {
    return ONNXLIGHT_DISPATCH(LoopOf)(activation.kind)(activation, in, out, count, rows, stride);
  }
  for (int64_t row = 0; row < rows; ++row) {
    ApplyElementary(activation, in + row * stride, out + row * stride, count);
  }
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
