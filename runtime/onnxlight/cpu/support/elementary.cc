// The rarer functions of one float. A vector formula serves the usual arguments, and the C library
// each of the others.
#include "onnxlight/cpu/support/elementary.h"

#include <cmath>
#include <utility>

#include "onnxlight/cpu/support/dispatch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/support/elementary.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/elementary-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

using Kind = Activation::Kind;

constexpr float kLargestFloat = std::numeric_limits<float>::max();
constexpr float kLeastNormal = std::numeric_limits<float>::min();

HWY_INLINE Floats Softplus(Floats x) {
  return AtLeast(x, Zeros()) + Log1p(ExpOfNegative(hn::Neg(hn::Abs(x))));
}

// With e = exp(x), tanh(log(1 + e)) is n / (n + 2) for n = e (e + 2).
HWY_INLINE Floats Mish(Floats x) {
  const Floats e = Exp(AtMost(x, Splat(20)));
  const Floats n = e * (e + Splat(2));
  return x * (n / (n + Splat(2)));
}

// The whole part of the result's logarithm is split off before it can round the rest.
HWY_INLINE Floats Power(Floats x, Floats exponent) {
  Floats n;
  const Floats fraction = ReducedLog(x, n) * (exponent * Splat(kLog2E));
  const Floats whole = hn::MulAdd(n, exponent, fraction) + Splat(kRounder) - Splat(kRounder);
  return TimesPowerOfTwo(Exp2InRange(hn::MulSub(n, exponent, whole) + fraction), whole);
}

// From 2^23 on, every float is whole.
HWY_INLINE Floats Nearest(Floats x) {
  const Floats size = hn::Abs(x);
  const Floats rounded = hn::CopySign(size + Splat(0x1p23F) - Splat(0x1p23F), x);
  return hn::IfThenElse(hn::Lt(size, Splat(0x1p23F)), rounded, x);
}

HWY_INLINE Floats RoundedDown(Floats x) {
  const Floats nearest = Nearest(x);
  return hn::CopySign(hn::IfThenElse(hn::Gt(nearest, x), nearest - Splat(1), nearest), x);
}

template <Kind kKind>
HWY_INLINE Floats Formula(Floats x, Floats alpha, Floats beta) {
  using enum Activation::Kind;
  const Floats one = Splat(1);
  const Floats size = hn::Abs(x);
  switch (kKind) {
    case kElu:
      return beta * hn::IfThenElse(hn::Lt(x, Zeros()), alpha * Expm1(AtMost(x, Zeros())), x);
    case kCelu:
      return hn::IfThenElse(hn::Lt(x, Zeros()), alpha * Expm1(AtMost(x, Zeros()) / alpha), x);
    case kSoftplus:
      return Softplus(x);
    case kMish:
      return Mish(x);
    case kSoftsign:
      return x / (one + size);
    case kAbs:
      return size;
    case kNeg:
      return hn::Xor(x, Splat(-0.0F));
    case kFloor:
      return RoundedDown(x);
    case kCeil:
      return hn::Xor(RoundedDown(hn::Xor(x, Splat(-0.0F))), Splat(-0.0F));
    case kRound:
      return Nearest(x);
    case kReciprocal:
      return one / x;
    case kSquare:
      return x * x;
    case kCube:
      return x * x * x;
    case kPower:
      return Power(x, alpha);
    case kLog:
      return Log(x);
    case kSin:
      return Sine<false>(x);
    case kCos:
      return Sine<true>(x);
    case kTan:
      return Sine<false>(x) / Sine<true>(x);
    case kAsin:
      return Atan(x / hn::Sqrt((one - x) * (one + x)));
    case kAcos:
      return Splat(2) * Atan(hn::Sqrt((one - x) / (one + x)));
    case kAtan:
      return Atan(x);
    case kSinh: {
      const Floats grown = Expm1(size);
      return hn::CopySign(Splat(0.5F) * (grown + grown / (grown + one)), x);
    }
    case kCosh: {
      const Floats e = Expm1(size) + one;
      return Splat(0.5F) * (e + one / e);
    }
    case kAsinh:
      return hn::CopySign(Log1p(size + x * x / (one + hn::Sqrt(hn::MulAdd(x, x, one)))), x);
    case kAcosh:
      return Log1p(x - one + hn::Sqrt((x - one) * (x + one)));
    case kAtanh:
      return hn::CopySign(Splat(0.5F) * Log1p((size + size) / (one - size)), x);
    default:
      return x;
  }
}

// Where a formula holds, both ends excluded, and what serves elsewhere.
struct Domain {
  float low;
  float high;
  float (*outside)(float x, float alpha);
};

constexpr bool HasDomain(Kind kind) {
  return kind >= Activation::kPower && (kind < Activation::kAsin || kind > Activation::kAtan);
}

template <Kind kKind>
Domain DomainOf(float alpha) {
  using enum Activation::Kind;
  // Up to these, e^x and x * x are finite.
  constexpr float kForExp = 86;
  constexpr float kForSquare = 1e18F;
  switch (kKind) {
    case kPower: {
      // The error grows with the exponent, and the result must be a normal number.
      const bool serves = HWY_NATIVE_FMA && std::abs(alpha) <= 8;
      const float high = serves ? std::exp2(120 / std::max(std::abs(alpha), 1.0F)) : 1;
      return {1 / high, high, [](float x, float y) { return std::pow(x, y); }};
    }
    case kLog:
      return {kLeastNormal, kLargestFloat, [](float x, float) { return std::log(x); }};
    case kSin:
      return {-kLargestAngle, kLargestAngle, [](float x, float) { return std::sin(x); }};
    case kCos:
      return {-kLargestAngle, kLargestAngle, [](float x, float) { return std::cos(x); }};
    case kTan:
      return {-kLargestAngle, kLargestAngle, [](float x, float) { return std::tan(x); }};
    case kSinh:
      return {-kForExp, kForExp, [](float x, float) { return std::sinh(x); }};
    case kCosh:
      return {-kForExp, kForExp, [](float x, float) { return std::cosh(x); }};
    case kAsinh:
      return {-kForSquare, kForSquare, [](float x, float) { return std::asinh(x); }};
    case kAcosh:
      return {1, kForSquare, [](float x, float) { return std::acosh(x); }};
    case kAtanh:
      return {-1, 1, [](float x, float) { return std::atanh(x); }};
    default:
      return {};
  }
}

// Mends the first `count` results, where their arguments lie outside the domain.
HWY_NOINLINE void Mend(const Domain& domain, float alpha, const float* arguments, float* results,
                       int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    const float x = arguments[i];
    if (!(x > domain.low && x < domain.high)) results[i] = domain.outside(x, alpha);
  }
}

template <Kind kKind>
void ApplyFormula(const Activation& function, const float* in, float* out, int64_t count) {
  const Floats alpha = Splat(function.alpha);
  const Floats beta = Splat(function.beta);
  [[maybe_unused]] const Domain domain = DomainOf<kKind>(function.alpha);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Floats x = LoadUpTo(in + i, count - i);
    StoreUpTo(Formula<kKind>(x, alpha, beta), out + i, count - i);
    if constexpr (HasDomain(kKind)) {
      const auto is_inside = hn::And(hn::Gt(x, Splat(domain.low)), hn::Lt(x, Splat(domain.high)));
      if (HWY_LIKELY(hn::AllTrue(kFloats, is_inside))) continue;
      float arguments[kLanes];
      Store(x, arguments);
      Mend(domain, function.alpha, arguments, out + i, std::min<int64_t>(kLanes, count - i));
    }
  }
}

template <int... kIndex>
auto* FormulaAmong(int index, std::integer_sequence<int, kIndex...> /*all*/) {
  using Loop = void (*)(const Activation&, const float*, float*, int64_t);
  static constexpr Loop kLoops[] = {ApplyFormula<static_cast<Kind>(Activation::kElu + kIndex)>...};
  return kLoops[index];
}

auto* ElementaryLoop(Kind kind) {
  constexpr int kCount = Activation::kLastKind - Activation::kElu + 1;
  return FormulaAmong(kind - Activation::kElu, std::make_integer_sequence<int, kCount>());
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void ApplyElementary(const Activation& function, const float* in, float* out, int64_t count) {
  ONNXLIGHT_DISPATCH(ElementaryLoop)(function.kind)(function, in, out, count);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
