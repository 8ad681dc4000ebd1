// Logarithms and trigonometry, each on the range that it names. The polynomials are minimax fits.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_ELEMENTARY_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_ELEMENTARY_H_
#undef ONNXLIGHT_CPU_ELEMENTARY_H_
#else
#define ONNXLIGHT_CPU_ELEMENTARY_H_
#endif

#include <numbers>

#include "onnxlight/cpu/support/math-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

inline constexpr float kLn2 = std::numbers::ln2_v<float>;

// For a positive normal x: the logarithm of x / 2^n, which lies between 2/3 and 4/3.
HWY_INLINE Floats ReducedLog(Floats x, Floats& n) {
  const hn::RebindToSigned<FloatTag> ints;
  constexpr int32_t kBitsOfTwoThirds = 0x3f2aaaab;
  const auto bits = hn::BitCast(ints, x);
  const auto power = hn::ShiftRight<23>(bits - hn::Set(ints, kBitsOfTwoThirds));
  n = hn::ConvertTo(kFloats, power);
  const Floats r = hn::BitCast(kFloats, bits - hn::ShiftLeft<23>(power)) - Splat(1);
  return hn::MulAdd(r * r,
                    Polynomial(r, -0.499999374F, 0.333332002F, -0.250077486F, 0.200110719F,
                               -0.164170295F, 0.139971703F, -0.153835982F, 0.140203789F),
                    r);
}

// For a positive normal x.
HWY_INLINE Floats Log(Floats x) {
  Floats n;
  const Floats reduced = ReducedLog(x, n);
  return hn::MulAdd(n, Splat(kLn2), reduced);
}

// For a finite x >= 0, or NaN. The second term is what the sum has rounded away.
HWY_INLINE Floats Log1p(Floats x) {
  const Floats sum = x + Splat(1);
  return Log(sum) + (x - (sum - Splat(1))) / sum;
}

// e^x - 1, for x <= 86.
HWY_INLINE Floats Expm1(Floats x) {
  x = AtLeast(x, Splat(-20));
  const Floats n = hn::MulAdd(x, Splat(kLog2E), Splat(kRounder)) - Splat(kRounder);
  const Floats r =
      hn::NegMulAdd(n, Splat(-2.12194440e-4F), hn::NegMulAdd(n, Splat(0.693359375F), x));
  const Floats reduced = hn::MulAdd(
      r * r, Polynomial(r, 0.49999997F, 0.16666542F, 0.0416674279F, 0.00836687349F, 0.00138721941F),
      r);
  const Floats power = TimesPowerOfTwo(Splat(1), n);
  return hn::MulAdd(reduced, power, power - Splat(1));
}

// Up to here, three floats hold enough of pi. Without fused multiply-add they serve no angle.
inline constexpr float kLargestAngle = HWY_NATIVE_FMA ? 0x1p18F : 0;

// The sine, or the cosine, of an x whose size is under kLargestAngle.
template <bool kIsCosine>
HWY_INLINE Floats Sine(Floats x) {
  const Floats offset = Splat(kIsCosine ? 0.5F : 0);
  const Floats rounded =
      hn::MulAdd(x, Splat(std::numbers::inv_pi_v<float>), offset) + Splat(kRounder);
  const Floats half_turns = rounded - Splat(kRounder) - offset;
  Floats r = hn::NegMulAdd(half_turns, Splat(0x1.921fb6p+1F), x);
  r = hn::NegMulAdd(half_turns, Splat(-0x1.777a5cp-24F), r);
  r = hn::NegMulAdd(half_turns, Splat(-0x1.ee59dap-49F), r);
  const Floats square = r * r;
  const Floats sine = hn::MulAdd(r * square,  // On [-1.65, 1.65].
                                 Polynomial(square, -0.166666672F, 0.00833334867F, -0.000198426889F,
                                            2.76006813e-06F, -2.49703156e-08F),
                                 r);
  const auto odd = hn::ShiftLeft<31>(hn::BitCast(hn::RebindToUnsigned<FloatTag>(), rounded));
  const Floats result = hn::Xor(sine, hn::BitCast(kFloats, odd));
  return kIsCosine ? result : hn::IfThenElse(hn::Eq(x, Zeros()), x, result);  // Keeps a -0.
}

// For any x.
HWY_INLINE Floats Atan(Floats x) {
  const Floats size = hn::Abs(x);
  const auto is_steep = hn::Gt(size, Splat(1));
  const Floats r = hn::IfThenElse(is_steep, Splat(1) / size, size);
  const Floats square = r * r;
  const Floats angle =
      hn::MulAdd(r * square,
                 Polynomial(square, -0.333331525F, 0.199937686F, -0.142110243F, 0.106658928F,
                            -0.0755199343F, 0.0432094261F, -0.0163665209F, 0.00292035984F),
                 r);
  const Floats right_angle = Splat(std::numbers::pi_v<float> / 2);
  return hn::CopySign(hn::IfThenElse(is_steep, right_angle - angle, angle), x);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
