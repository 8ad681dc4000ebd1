#include "onnxlight/kernels/microsoft/steps.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

Tensor WideCopy(RuntimeContext& rt, const Tensor& x) {
  if (!IsReal(x.type())) FailType(x.type());
  if (Widened(x.type()) != x.type()) return Convert(rt, x, Widened(x.type()));
  Tensor copy = rt.Allocate(x.type(), x.shape());
  CopyElements(x, 0, copy, 0, x.size());
  return copy;
}

void AddTo(RuntimeContext& rt, Tensor& y, const Tensor& x, float factor) {
  const StridedLoop loop(y.shape(), {StridesOf(y.shape()), BroadcastStrides(x.shape(), y.shape())});
  Dispatch(Reals(), y.type(), [&]<class T>() {
    const Tensor wide = Convert(rt, x, kTypeOf<T>);
    loop.Run(rt, 1, [&](const StridedLoop::Offsets& offsets, int64_t count) {
      T* out = y.MutableData<T>() + offsets[0];
      const T* in = wide.Data<T>() + offsets[1];
      const int64_t step = loop.step(1);
      for (int64_t i = 0; i < count; ++i) out[i] += factor * in[i * step];
    });
  });
}

Tensor MaybeTransposed(RuntimeContext& rt, const Tensor& x, bool transpose) {
  if (!transpose || x.rank() < 2) return x;
  Shape order = x.shape();
  std::iota(order.begin(), order.end(), 0);
  std::swap(order[x.rank() - 2], order[x.rank() - 1]);
  return Transposed(rt, x, order);
}

Tensor WithChannelsMoved(RuntimeContext& rt, const Tensor& x, bool to_front) {
  Require(x.rank() >= 3, {"the input has rank ", x.rank(), "; expected at least 3"});
  Shape order = x.shape();
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin() + 1, to_front ? order.end() - 1 : order.begin() + 2, order.end());
  return Transposed(rt, x, order);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
