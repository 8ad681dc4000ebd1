// Operators that only move elements.

#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/permutation.h"
#include "onnxlight/cpu/vector/vector.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

class Transpose final : public TunedKernel {
 public:
  explicit Transpose(Attributes& attrs) : perm_(attrs.Ints("perm")) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    if (x.rank() != perm_.rank()) return false;
    const Shape perm = Axes(perm_, x.rank());
    const Shape own_strides = StridesOf(x.shape());
    Shape shape = x.shape();
    Shape strides = own_strides;
    for (int i = 0; i < x.rank(); ++i) {
      shape[i] = x.dim(perm[i]);
      strides[i] = own_strides[perm[i]];
    }
    rt.SetOutput(0, Permuted(rt, x, shape, strides));
    return true;
  }

  Shape perm_;
};

}  // namespace

void RegisterMovement(Backend& backend) { Replace(backend, "Transpose", Make<Transpose>); }

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
