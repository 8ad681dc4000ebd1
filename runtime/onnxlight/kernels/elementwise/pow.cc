#include <cmath>

#include "onnxlight/kernels/elementwise/binary.h"
#include "onnxlight/kernels/elementwise/unary.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
T Power(T base, T exponent) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::pow(base, exponent);
  } else {
    // The fraction that a negative exponent gives is truncated.
    if (exponent < 0 && base != 1 && base != -1) return 0;
    T result = 1;
    for (auto bits = Modular(exponent); bits != 0; bits >>= 1) {
      if ((bits & 1) != 0) result = Times(result, base);
      base = Times(base, base);
    }
    return result;
  }
}

class Pow final : public KernelBase {
 public:
  Pow(Attributes& attrs, int opset) : legacy_(attrs, opset) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& base = rt.Input(0);
    const Tensor exponent = legacy_.Aligned(base, rt.Input(1));
    for (const DataType type : {base.type(), exponent.type()}) {
      if (!IsReal(type) && !IsInteger(type)) FailType(type);
    }
    if (IsReal(base.type()) && exponent.size() == 1 && exponent.rank() <= base.rank()) {
      const double power = ReadReal(exponent, "the exponent");
      if (power == 2) return ApplyUnary<Reals>(rt, [](auto x) { return x * x; });
      if (power == 3) return ApplyUnary<Reals>(rt, [](auto x) { return x * x * x; });
    }
    const BinaryTable& table =
        TableOf<Reals::With<int64_t>>([](auto a, auto b) { return Power(a, b); });
    const DataType common = CommonType(base.type(), exponent.type());
    if (base.type() == common && exponent.type() == common)
      return RunBinary(rt, table, base, exponent);
    SetOutputAs(rt, 0, Combine(rt, table, Convert(rt, base, common), Convert(rt, exponent, common)),
                base.type());
  }

 private:
  static DataType CommonType(DataType base, DataType exponent) {
    if (IsInteger(base) && IsInteger(exponent)) return kInt64;
    return Widened(base) == kFloat && Widened(exponent) == kFloat ? kFloat : kDouble;
  }

  LegacyBroadcast legacy_;
};

}  // namespace

void RegisterPowKernel() { Register<Pow>("Pow", {2, 2}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
