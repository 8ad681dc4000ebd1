// Mathematical functions of one argument.
#include <cmath>

#include "onnxlight/kernels/elementwise/unary.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
T Sign(T x) {
  return x > 0 ? T{1} : IsNegative(x) ? static_cast<T>(-1) : x == 0 ? T{0} : x;
}

}  // namespace

void RegisterMathKernels() {
  RegisterUnary<Numbers>("Abs", [](auto x) { return Magnitude(x); });
  RegisterUnary<Numbers>("Neg", [](auto x) { return Negated(x); });
  RegisterUnary<Numbers>("Sign", [](auto x) { return Sign(x); });
  RegisterUnary<Reals>("Ceil", [](auto x) { return std::ceil(x); });
  RegisterUnary<Reals>("Floor", [](auto x) { return std::floor(x); });
  RegisterUnary<Reals>("Round", [](auto x) { return std::rint(x); });
  RegisterUnary<Reals>("Reciprocal", [](auto x) { return 1 / x; });
  RegisterUnary<Reals>("Sqrt", [](auto x) { return std::sqrt(x); });
  RegisterUnary<Reals>("Exp", [](auto x) { return std::exp(x); });
  RegisterUnary<Reals>("Log", [](auto x) { return std::log(x); });
  RegisterUnary<Reals>("Expm1", [](auto x) { return std::expm1(x); });
  RegisterUnary<Reals>("Log1p", [](auto x) { return std::log1p(x); });
  RegisterUnary<Numbers>("Erf", [](auto x) { return std::erf(x); });

  RegisterUnary<Reals>("Sin", [](auto x) { return std::sin(x); });
  RegisterUnary<Reals>("Cos", [](auto x) { return std::cos(x); });
  RegisterUnary<Reals>("Tan", [](auto x) { return std::tan(x); });
  RegisterUnary<Reals>("Asin", [](auto x) { return std::asin(x); });
  RegisterUnary<Reals>("Acos", [](auto x) { return std::acos(x); });
  RegisterUnary<Reals>("Atan", [](auto x) { return std::atan(x); });
  RegisterUnary<Reals>("Sinh", [](auto x) { return std::sinh(x); });
  RegisterUnary<Reals>("Cosh", [](auto x) { return std::cosh(x); });
  RegisterUnary<Reals>("Tanh", [](auto x) { return std::tanh(x); });
  RegisterUnary<Reals>("Asinh", [](auto x) { return std::asinh(x); });
  RegisterUnary<Reals>("Acosh", [](auto x) { return std::acosh(x); });
  RegisterUnary<Reals>("Atanh", [](auto x) { return std::atanh(x); });

  RegisterUnary<Reals>("IsNaN", [](auto x) { return std::isnan(x); });
  RegisterUnaryWith<Reals>("IsInf", [](Attributes& attrs, int) {
    return [negative = attrs.Bool("detect_negative", true),
            positive = attrs.Bool("detect_positive", true)](auto x) {
      return std::isinf(x) && (x < 0 ? negative : positive);
    };
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
