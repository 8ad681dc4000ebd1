#include <algorithm>
#include <optional>

#include "onnxlight/kernels/random/generator.h"
#include "onnxlight/kernels/random/operators.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random {
namespace {

class Dropout final : public KernelBase {
 public:
  Dropout(Attributes& attrs, int opset)
      : generator_(attrs.Has("seed") ? std::optional(attrs.Int("seed")) : std::nullopt),
        ratio_(opset < 12 ? attrs.Float("ratio", 0.5F) : 0.5F),
        is_training_(opset < 7 && !attrs.Bool("is_test", false)),
        has_bool_mask_(opset >= 10) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const bool is_training =
        rt.HasInput(2) ? ReadInt(rt.Input(2), "training_mode") != 0 : is_training_;
    double ratio = 0;
    if (is_training) ratio = rt.HasInput(1) ? ReadReal(rt.Input(1), "ratio") : ratio_;
    Require(ratio >= 0 && ratio < 1, {"ratio must be at least 0, and under 1"});
    if (ratio == 0) {
      rt.SetOutput(0, x);
      if (!rt.HasOutput(1)) return;
    }
    Tensor mask = rt.Allocate(kBool, x.shape());
    if (ratio == 0) {
      std::ranges::fill(mask.MutableValues<bool>(), true);
    } else {
      Drop(rt, ratio, mask);
    }
    SetOutputAs(rt, 1, mask, has_bool_mask_ ? kBool : x.type());
  }

 private:
  void Drop(RuntimeContext& rt, double ratio, Tensor& mask) {
    const DataType type = rt.Input(0).type();
    Dispatch(Reals(), type, [&]<class T>() {
      const Tensor x = InputAs<T>(rt, 0);
      Tensor y = rt.Allocate(x.type(), x.shape());
      const auto scale = static_cast<T>(1 / (1 - ratio));
      T* out = y.MutableData<T>();
      bool* kept = mask.MutableData<bool>();
      Generator::Draws draws(generator_);
      for (const T value : x.Values<T>()) {
        *kept = draws.Uniform() >= ratio;
        *out++ = value * (*kept++ ? scale : 0);
      }
      SetOutputAs(rt, 0, y, type);
    });
  }

  Generator generator_;
  float ratio_;
  bool is_training_;
  bool has_bool_mask_;
};

}  // namespace

void RegisterDropout() { Register<Dropout>("Dropout", {1, 3, 2}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels::random
