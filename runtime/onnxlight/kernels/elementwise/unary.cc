#include "onnxlight/kernels/elementwise/unary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void Apply(RuntimeContext& rt, UnaryLoop loop, const void* formula, const void* x, Tensor& y) {
  void* out = y.mutable_bytes();
  if (y.size() < kFewElements) return loop(formula, x, out, 0, y.size());
  rt.ParallelFor(y.size(), 4,
                 [&](int64_t begin, int64_t end) { loop(formula, x, out, begin, end); });
}

}  // namespace

void RunUnary(RuntimeContext& rt, const UnaryTable& table, const void* formula) {
  const Tensor& x = rt.Input(0);
  const DataType type = table.ResultType(x.type());
  if (const UnaryLoop loop = table.Find(x.type())) {
    const void* in = x.bytes();
    return Apply(rt, loop, formula, in, rt.OutputInPlace(0, type, x.shape()));
  }
  const UnaryLoop loop = table.ForWidened(x.type());
  const Tensor wide = Convert(rt, x, Widened(x.type()));
  Tensor y = table.gives_bool ? rt.Allocate(kBool, x.shape()) : wide;
  Apply(rt, loop, formula, wide.bytes(), y);
  SetOutputAs(rt, 0, y, type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
