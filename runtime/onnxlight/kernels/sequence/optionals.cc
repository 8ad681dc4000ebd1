#include "onnxlight/kernels/sequence/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Optional final : public KernelBase {
 public:
  // A value without an element carries no type.
  explicit Optional(Attributes& attrs) { attrs.Ignore("type"); }

  void Run(RuntimeContext& rt) override {
    rt.SetOutput(0, rt.HasInput(0) ? rt.TakeInput(0) : Value::None());
  }
};

void OptionalGetElement(RuntimeContext& rt) {
  Require(!rt.InputValue(0).is_none(), {"the optional has no element"});
  rt.SetOutput(0, rt.TakeInput(0));
}

void OptionalHasElement(RuntimeContext& rt) {
  *rt.Output<bool>(0, {}) = rt.HasInput(0) && !rt.InputValue(0).is_none();
}

}  // namespace

void RegisterOptionals() {
  Register<Optional>("Optional", {0, 1});
  Register("OptionalGetElement", {1, 1}, OptionalGetElement);
  Register("OptionalHasElement", {0, 1}, OptionalHasElement);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
