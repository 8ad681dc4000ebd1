// Activation functions, their gated forms, and Clip. Each is written so that NaN gives NaN.
#include <cmath>
#include <limits>
#include <numbers>
#include <optional>

#include "onnxlight/kernels/elementwise/unary.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

template <class T>
T Clamp(T x, T low, T high) {
  const T raised = x < low ? low : x;
  return raised > high ? high : raised;
}

template <class T>
T Sigmoid(T x) {
  return 1 / (1 + std::exp(-x));
}

template <class T>
T Softplus(T x) {
  return (x > 0 ? x : 0) + std::log1p(std::exp(-std::fabs(x)));
}

template <class T>
T Gelu(T x) {
  return x / 2 * (1 + std::erf(x * (std::numbers::sqrt2_v<T> / 2)));
}

// (1 + tanh(u)) / 2 is sigmoid(2u), which is cheaper and cancels nothing.
template <class T>
T TanhGelu(T x) {
  constexpr T kScale = 2 * std::numbers::sqrt2_v<T> * std::numbers::inv_sqrtpi_v<T>;
  return x * Sigmoid(kScale * (x + static_cast<T>(0.044715) * x * x * x));
}

class GeluFormula {
 public:
  explicit GeluFormula(Attributes& attrs)
      : is_exact_(attrs.Choice("approximate", {"none", "tanh"}) == 0) {}
  template <class T>
  T operator()(T x) const {
    return is_exact_ ? Gelu(x) : TanhGelu(x);
  }

 private:
  bool is_exact_;
};

class SwishFormula {
 public:
  explicit SwishFormula(Attributes& attrs) : alpha_(attrs.Float("alpha", 1)) {}
  template <class T>
  T operator()(T x) const {
    return x * Sigmoid(alpha_ * x);
  }

 private:
  float alpha_;
};

// The activation of the first input, times the second.
template <class Formula>
class GatedUnit final : public KernelBase {
 public:
  explicit GatedUnit(Attributes& attrs) : formula_(attrs) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    RequireType(rt.Input(1), a.type(), "B");
    RequireShape(rt.Input(1), a.shape(), "B");
    Dispatch(Reals(), a.type(), [&]<class T>() {
      const Tensor gates = InputAs<T>(rt, 0);
      const Tensor values = InputAs<T>(rt, 1);
      Tensor y = rt.Allocate(kTypeOf<T>, a.shape());
      rt.ParallelFor(y.size(), 8, [&](int64_t begin, int64_t end) {
        const T* gate = gates.Data<T>();
        const T* value = values.Data<T>();
        T* out = y.MutableData<T>();
        for (int64_t i = begin; i < end; ++i) out[i] = formula_(gate[i]) * value[i];
      });
      SetOutputAs(rt, 0, y, a.type());
    });
  }

 private:
  Formula formula_;
};

class Clip final : public KernelBase {
 public:
  Clip(Attributes& attrs, int opset) {
    if (opset >= 11) return;
    Require(attrs.input_count() == 1, {"min and max are attributes before opset 11"});
    low_ = attrs.Float("min", std::numeric_limits<float>::lowest());
    high_ = attrs.Float("max", std::numeric_limits<float>::max());
  }

  void Run(RuntimeContext& rt) override {
    Dispatch(Numbers(), rt.Input(0).type(), [&]<class T>() {
      const T high = Largest<T>(rt.Input(0).type());
      const T low = std::is_integral_v<T> ? std::numeric_limits<T>::min() : Negated(high);
      ApplyUnary<Types<T>>(
          rt, Bounds<T>{Bound(rt, 1, "min", low_, low), Bound(rt, 2, "max", high_, high)});
    });
  }

 private:
  template <class T>
  struct Bounds {
    T operator()(T x) const { return Clamp(x, low, high); }
    T low;
    T high;
  };

  template <class T>
  static T Largest([[maybe_unused]] DataType type) {
    if constexpr (std::is_same_v<T, float>) {
      if (type == kFloat16) return 0x1.ffcp15F;
      if (type == kBfloat16) return 0x1.fep127F;
    }
    return std::numeric_limits<T>::max();
  }

  template <class T>
  static T Bound(RuntimeContext& rt, int index, const char* name, std::optional<float> attribute,
                 T fallback) {
    if (attribute) return NumberCast<T>(*attribute);
    const Tensor* bound = rt.OptionalInput(index);
    if (bound == nullptr) return fallback;
    RequireType(*bound, rt.Input(0).type(), name);
    RequireSize(*bound, 1, name);
    return *Convert(rt, *bound, kTypeOf<T>).template Data<T>();
  }

  std::optional<float> low_;
  std::optional<float> high_;
};

}  // namespace

void RegisterActivationKernels() {
  Register<Clip>("Clip", {1, 3});
  RegisterUnary<Numbers>("Relu", []<class T>(T x) { return IsNegative(x) ? T{0} : x; });
  RegisterUnary<Reals>("Sigmoid", [](auto x) { return Sigmoid(x); });
  RegisterUnary<Reals>("Softplus", [](auto x) { return Softplus(x); });
  RegisterUnary<Reals>("Softsign", [](auto x) { return x / (1 + std::fabs(x)); });
  RegisterUnary<Reals>("Mish", [](auto x) { return x * std::tanh(Softplus(x)); });
  RegisterUnary<Reals>("HardSwish",
                       []<class T>(T x) { return x * Clamp<T>(x / 6 + T{0.5}, 0, 1); });

  RegisterUnaryWith<Reals>("Gelu", [](Attributes& attrs, int) { return GeluFormula(attrs); });
  RegisterUnaryWith<Reals>("Swish", [](Attributes& attrs, int) { return SwishFormula(attrs); });
  Register<GatedUnit<GeluFormula>>("GeGLU", {2, 2});
  Register<GatedUnit<SwishFormula>>("SwiGLU", {2, 2});
  RegisterUnaryWith<Reals>("LeakyRelu", [](Attributes& attrs, int) {
    return [alpha = attrs.Float("alpha", 0.01F)](auto x) { return x * (x < 0 ? alpha : 1); };
  });
  RegisterUnaryWith<Reals>("Elu", [](Attributes& attrs, int) {
    return [alpha = attrs.Float("alpha", 1)](auto x) { return x < 0 ? alpha * std::expm1(x) : x; };
  });
  RegisterUnaryWith<Reals>("Celu", [](Attributes& attrs, int) {
    return [alpha = attrs.Float("alpha", 1)](auto x) {
      return x < 0 ? alpha * std::expm1(x / alpha) : x;
    };
  });
  RegisterUnaryWith<Reals>("Selu", [](Attributes& attrs, int opset) {
    const float alpha = attrs.Float("alpha", opset < 6 ? 1.6732F : 1.67326319F);
    const float gamma = attrs.Float("gamma", opset < 6 ? 1.0507F : 1.05070102F);
    return [=](auto x) { return gamma * (x < 0 ? alpha * std::expm1(x) : x); };
  });
  RegisterUnaryWith<Reals>("HardSigmoid", [](Attributes& attrs, int) {
    const float alpha = attrs.Float("alpha", 0.2F);
    const float beta = attrs.Float("beta", 0.5F);
    return [=]<class T>(T x) { return Clamp<T>(alpha * x + beta, 0, 1); };
  });

  // The definitions of these two make NaN 0.
  RegisterUnaryWith<Reals>("ThresholdedRelu", [](Attributes& attrs, int) {
    return [alpha = attrs.Float("alpha", 1)](auto x) { return x > alpha ? x : 0; };
  });
  RegisterUnaryWith<Numbers>("Shrink", [](Attributes& attrs, int) {
    const double bias = attrs.Float("bias", 0);
    const double limit = attrs.Float("lambd", 0.5F);
    return [=](auto number) {
      const auto x = static_cast<double>(number);
      return x < -limit ? x + bias : x > limit ? x - bias : 0;
    };
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
