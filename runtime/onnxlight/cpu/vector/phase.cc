// The angle of a complex number from its two parts.
#include <cmath>

#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class Atan2 final : public TunedKernel {
 private:
  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    const DataType type = rt.Input(0).type();
    RequireType(rt.Input(1), type, "the real part");
    Dispatch(Reals(), type, [&]<class T>() {
      SetOutputAs(rt, 0, Angles<T>(rt, InputAs<T>(rt, 0), InputAs<T>(rt, 1)), type);
    });
    return true;
  }

  template <class T>
  static Tensor Angles(RuntimeContext& rt, const Tensor& imaginary, const Tensor& real) {
    constexpr double kCost = 32;
    const Shape shape = BroadcastShapes(imaginary.shape(), real.shape());
    Tensor angles = rt.Allocate(kTypeOf<T>, shape);
    const StridedLoop loop(shape, {BroadcastStrides(imaginary.shape(), shape),
                                   BroadcastStrides(real.shape(), shape), StridesOf(shape)});
    const T* y = imaginary.Data<T>();
    const T* x = real.Data<T>();
    T* to = angles.MutableData<T>();
    loop.Run(rt, kCost, [&](const StridedLoop::Offsets& at, int64_t count) {
      for (int64_t i = 0; i < count; ++i) {
        // Adding 0 turns -0 into 0: the sign of an empty bin is an accident of the transform.
        to[at[2] + i] =
            std::atan2(y[at[0] + i * loop.step(0)] + T{0}, x[at[1] + i * loop.step(1)] + T{0});
      }
    });
    return angles;
  }
};

}  // namespace

void RegisterPhase(Backend& backend) {
  RegisterFused(backend, "Atan2", [](Attributes& attrs, RuntimeContext& /*rt*/) -> TunedKernel* {
    // A file may name this operator too.
    Require(attrs.input_count() == 2 && attrs.output_count() == 1,
            {"it takes two inputs and gives one output"});
    return new Atan2();
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
