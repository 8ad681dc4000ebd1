#include <cmath>
#include <numbers>

#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/microsoft/steps.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Adds the second input, if there is one, and then multiplies each element x by gate(x).
template <class Gate>
void GateWithBias(RuntimeContext& rt, const Gate& gate) {
  Tensor y = WideCopy(rt, rt.Input(0));
  if (rt.HasInput(1)) AddTo(rt, y, rt.Input(1));
  Dispatch(Reals(), y.type(), [&]<class T>() {
    T* values = y.MutableData<T>();
    rt.ParallelFor(y.size(), 20, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) values[i] *= gate(values[i]);
    });
  });
  SetOutputAs(rt, 0, y, rt.Input(0).type());
}

void Gelu(RuntimeContext& rt) {
  GateWithBias(rt, []<class T>(T x) { return (1 + std::erf(x / std::numbers::sqrt2_v<T>)) / 2; });
}

void FastGelu(RuntimeContext& rt) {
  GateWithBias(rt, [](auto x) { return TanhGeluGate(x); });
}

class QuickGelu final : public KernelBase {
 public:
  explicit QuickGelu(Attributes& attrs) : alpha_(attrs.Float("alpha", 1.702F)) {}

  void Run(RuntimeContext& rt) override {
    GateWithBias(rt, [&](auto x) { return 1 / (1 + std::exp(-alpha_ * x)); });
  }

 private:
  float alpha_;
};

}  // namespace

void RegisterGelus() {
  Register("com.microsoft:Gelu", {1, 1}, Gelu);
  Register("com.microsoft:BiasGelu", {2, 2}, Gelu);
  Register("com.microsoft:FastGelu", {1, 2}, FastGelu);
  Register<QuickGelu>("com.microsoft:QuickGelu", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
