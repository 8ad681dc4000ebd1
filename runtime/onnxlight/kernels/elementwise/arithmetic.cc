// Arithmetic on two or more tensors.
#include "onnxlight/kernels/toolkit/arithmetic.h"

#include <cmath>

#include "onnxlight/kernels/elementwise/binary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr auto kAdd = [](auto a, auto b) { return Plus(a, b); };
constexpr auto kDivide = []<class T>(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) Fail({"integer division by zero"});
    if (IsNegative(b) && b == static_cast<T>(-1)) return Negated(a);
  }
  return static_cast<T>(a / b);
};

// With the sign of the dividend.
template <class T>
T Remainder(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    if (b == 0) Fail({"integer division by zero"});
    return IsNegative(b) && b == static_cast<T>(-1) ? T{0} : static_cast<T>(a % b);
  } else {
    return std::fmod(a, b);
  }
}

// With the sign of the divisor.
template <class T>
T Modulus(T a, T b) {
  const T rest = Remainder(a, b);
  if constexpr (std::is_floating_point_v<T>) {
    if (rest == 0) return std::copysign(rest, b);
  }
  return rest != 0 && IsNegative(rest) != IsNegative(b) ? Plus(rest, b) : rest;
}

KernelBase* NewMod(Attributes& attrs, RuntimeContext& rt) {
  return NewBinaryKernel(attrs.Bool("fmod", false)
                             ? TableOf<Numbers>([](auto a, auto b) { return Remainder(a, b); })
                             : TableOf<Numbers>([](auto a, auto b) { return Modulus(a, b); }),
                         attrs, rt);
}

void Mean(RuntimeContext& rt) {
  const DataType type = rt.Input(0).type();
  if (!IsReal(type)) FailType(type);
  const Tensor sum = CombineInputs(rt, TableOf<Signless<Numbers>>(kAdd));
  Tensor count = rt.Allocate(kInt32, {});
  *count.MutableData<int32_t>() = rt.input_count();
  SetOutputAs(rt, 0, Combine(rt, TableOf<Numbers>(kDivide), sum, Convert(rt, count, sum.type())),
              type);
}

class PRelu final : public KernelBase {
 public:
  PRelu(Attributes& /*attrs*/, int opset) : slope_is_by_channel_(opset < 7) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Tensor slope = rt.Input(1);
    if (slope_is_by_channel_ && slope.rank() == 1 && x.rank() > 2 && slope.size() == x.dim(1)) {
      Shape shape = Shape::Filled(x.rank() - 1, 1);
      shape[0] = slope.size();
      slope = slope.Reshaped(shape);
    }
    using List = Reals::With<int32_t, int64_t, uint32_t, uint64_t>;
    const auto formula = []<class T>(T a, T b) { return Times(a, IsNegative(a) ? b : T{1}); };
    RunBinary(rt, TableOf<List>(formula), x, slope);
  }

 private:
  bool slope_is_by_channel_;
};

}  // namespace

void RegisterArithmeticKernels() {
  RegisterBinary<Signless<Numbers>>("Add", kAdd);
  RegisterBinary<Signless<Numbers>>("Sub", [](auto a, auto b) { return Minus(a, b); });
  RegisterBinary<Signless<Numbers>>("Mul", [](auto a, auto b) { return Times(a, b); });
  RegisterBinary<Numbers>("Div", kDivide);
  Register("Mod", KernelFactory{{2, 2}, NewMod});
  Register<PRelu>("PRelu", {2, 2});

  RegisterVariadic<Signless<Numbers>>("Sum", kAdd);
  RegisterVariadic<Numbers>("Max", [](auto a, auto b) { return Larger(a, b); });
  RegisterVariadic<Numbers>("Min", [](auto a, auto b) { return Smaller(a, b); });
  Register("Mean", {1, kMany}, Mean);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
