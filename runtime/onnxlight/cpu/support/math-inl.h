// Elementary functions. The polynomials are minimax fits on the ranges named.
// Highway includes this file once for each instruction set.
#if defined(ONNXLIGHT_CPU_MATH_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ONNXLIGHT_CPU_MATH_H_
#undef ONNXLIGHT_CPU_MATH_H_
#else
#define ONNXLIGHT_CPU_MATH_H_
#endif

#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {

// The coefficients go from the constant term upward.
template <class... Rest>
HWY_INLINE Floats Polynomial([[maybe_unused]] Floats x, float first, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return Splat(first);
  } else {
    return hn::MulAdd(Polynomial(x, rest...), x, Splat(first));
  }
}

// A sum with this is rounded to an integer, which its lowest bits then hold.
inline constexpr float kRounder = 0x1.8p23F;
inline constexpr float kLog2E = 1.44269504F;

// x * 2^n for a whole n, where x and the result are normal numbers.
HWY_INLINE Floats TimesPowerOfTwo(Floats x, Floats n) {
#if HWY_TARGET == HWY_AVX3
  return Floats{_mm512_maskz_scalef_ps(0xffff, x.raw, n.raw)};
#else
  const auto bits = hn::BitCast(hn::RebindToUnsigned<FloatTag>(), n + Splat(kRounder + 127));
  return x * hn::BitCast(kFloats, hn::ShiftLeft<23>(bits));
#endif
}

// For x in [-125, 127].
HWY_INLINE Floats Exp2InRange(Floats x) {
  const Floats n = (x + Splat(kRounder)) - Splat(kRounder);
  return TimesPowerOfTwo(Polynomial(x - n, 1.0F, 0.693147004F, 0.240222424F, 0.0555073358F,
                                    0.00967152044F, 0.00132647494F),
                         n);
}

// Returns e^x / 2^n, which is near 1.
HWY_INLINE Floats ReducedExp(Floats x, Floats& n) {
  n = hn::MulAdd(x, Splat(kLog2E), Splat(kRounder)) - Splat(kRounder);
  // ln 2 in two parts, of which the first has so few bits that its product is exact.
  const Floats r =
      hn::NegMulAdd(n, Splat(-2.12194440e-4F), hn::NegMulAdd(n, Splat(0.693359375F), x));
  return Polynomial(r, 1.0F, 1.0F, 0.49999994F, 0.166664302F, 0.0416680053F, 0.00837418903F,
                    0.00138436363F);
}

HWY_INLINE Floats Exp(Floats x) {
  Floats n;
  const Floats reduced = ReducedExp(Clamped(x, Splat(-105.0F), Splat(89.0F)), n);
  // Two steps reach subnormal results and infinity.
  const Floats half = hn::MulAdd(n, Splat(0.5F), Splat(kRounder)) - Splat(kRounder);
  return TimesPowerOfTwo(TimesPowerOfTwo(reduced, half), n - half);
}

// For x <= 0. Results under 4e-38 are 0: subnormal ones are slow on some processors.
HWY_INLINE Floats ExpOfNegative(Floats x) {
  const Floats lowest = Splat(-86.0F);
  Floats n;
  const Floats reduced = ReducedExp(AtLeast(x, lowest), n);
  return hn::IfThenZeroElse(hn::Lt(x, lowest), TimesPowerOfTwo(reduced, n));
}

HWY_INLINE Floats Sigmoid(Floats x) {
  const Floats e = ExpOfNegative(hn::Neg(hn::Abs(x)));
  return hn::IfThenElse(hn::Lt(x, Zeros()), e, Splat(1)) / (Splat(1) + e);
}

HWY_INLINE Floats Tanh(Floats x) {
  const Floats size = hn::Abs(x);
  const Floats square = x * x;
  const Floats small = hn::MulAdd(  // On [0, 0.6].
      size * square,
      Polynomial(square, -0.333332986F, 0.133319587F, -0.0537866689F, 0.0208053235F,
                 -0.00590579119F),
      size);
  const Floats e = Exp2InRange(AtMost(size, Splat(10)) * Splat(-2 * kLog2E));
  const Floats large = (Splat(1) - e) / (Splat(1) + e);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, Splat(0.6F)), small, large), x);
}

HWY_INLINE Floats Erf(Floats x) {
  const Floats size = AtMost(hn::Abs(x), Splat(4));
  const Floats small =  // On [0, 1].
      size * Polynomial(size * size, 1.12837911F, -0.37612626F, 0.112835854F, -0.026853811F,
                        0.00518832542F, -0.000801017217F, 7.85378361e-05F);
  const Floats log_of_complement =  // On [1, 4].
      Polynomial(size, -0.000823035778F, -1.6246649F, -0.923011839F, -0.146634445F, 0.0304596163F,
                 -0.00398251601F, 0.000240448659F);
  const Floats large = Splat(1) - Exp2InRange(log_of_complement);
  return hn::CopySignToAbs(hn::IfThenElse(hn::Lt(size, Splat(1)), small, large), x);
}

HWY_INLINE Floats Gelu(Floats x) {
  const Floats size = hn::Abs(x);
  const Floats log_of_tail =  // Of the normal distribution, on [0, 6].
      Polynomial(size, -1.0F, -1.15110719F, -0.459184974F, -0.0525824465F, 0.00720785419F,
                 -0.000260583183F, -0.000130274828F, 2.6737438e-05F, -1.71454042e-06F);
  const Floats tail = hn::IfThenElseZero(hn::Lt(size, Splat(6)), Exp2InRange(log_of_tail));
  return x * hn::IfThenElse(hn::Lt(x, Zeros()), tail, Splat(1) - tail);
}

// (1 + tanh u) / 2 is the sigmoid of 2u.
HWY_INLINE Floats GeluTanh(Floats x) {
  constexpr float kScale = 2 * 0.797884561F;
  return x * Sigmoid(x * Polynomial(x * x, kScale, kScale * 0.044715F));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
