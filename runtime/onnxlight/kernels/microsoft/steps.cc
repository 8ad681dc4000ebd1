#include "onnxlight/kernels/microsoft/steps.h"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Calls update(element of y, element of x).
template <class Update>
void UpdateWithBroadcast(RuntimeContext& rt, Tensor& y, const Tensor& x, const Update& update) {
  const StridedLoop loop(y.shape(), {StridesOf(y.shape()), BroadcastStrides(x.shape(), y.shape())});
  Dispatch(Reals(), y.type(), [&]<class T>() {
    const Tensor wide = Convert(rt, x, kTypeOf<T>);
    loop.Run(rt, 1, [&](const StridedLoop::Offsets& offsets, int64_t count) {
      T* out = y.MutableData<T>() + offsets[0];
      const T* in = wide.Data<T>() + offsets[1];
      const int64_t step = loop.step(1);
      for (int64_t i = 0; i < count; ++i) update(out[i], in[i * step]);
    });
  });
}

}  // namespace

std::optional<float> ReadScale(Attributes& attrs) {
  const float scale = attrs.Float("scale", 0);
  if (scale == 0) return std::nullopt;
  return scale;
}

void RequireCpuForm(Attributes& attrs, const char* name, int64_t value) {
  const int64_t given = attrs.Int(name, value);
  if (given == value) return;
  Fail(wire::kUnsupported, {name, " is ", given, "; only ", value, " is supported on the CPU"});
}

std::optional<Activation> ReadConvActivation(Attributes& attrs) {
  const std::string name = attrs.String("activation", "");
  const std::vector<float> parameters = attrs.Floats("activation_params");
  if (name.empty()) return std::nullopt;
  std::span<const float> alphas = parameters;
  std::span<const float> betas = alphas.subspan(parameters.empty() ? 0 : 1);
  return Activation(name, alphas, betas);
}

Tensor WideCopy(RuntimeContext& rt, const Tensor& x) {
  if (!IsReal(x.type())) FailType(x.type());
  if (Widened(x.type()) != x.type()) return Convert(rt, x, Widened(x.type()));
  Tensor copy = rt.Allocate(x.type(), x.shape());
  CopyElements(x, 0, copy, 0, x.size());
  return copy;
}

Tensor FloatCopy(RuntimeContext& rt, int input) {
  const Tensor& x = rt.Input(input);
  if (Widened(x.type()) != kFloat) FailType(x.type());
  return WideCopy(rt, x);
}

void AddTo(RuntimeContext& rt, Tensor& y, const Tensor& x, float factor) {
  UpdateWithBroadcast(rt, y, x, [factor](auto& sum, auto term) { sum += factor * term; });
}

void MultiplyBy(RuntimeContext& rt, Tensor& y, const Tensor& x) {
  UpdateWithBroadcast(rt, y, x, [](auto& product, auto factor) { product *= factor; });
}

void Activate(const std::optional<Activation>& activation, Tensor& y) {
  Dispatch(Reals(), y.type(), [&]<class T>() {
    if (activation) activation->Apply(y.MutableData<T>(), y.size());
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

Shape ReadSequenceBounds(const Tensor& offsets, int64_t tokens, const char* what) {
  RequireRank(offsets, 1, what);
  Shape bounds = ReadInts(offsets, what);
  Require(bounds.rank() >= 2 && bounds[0] == 0 && bounds.back() == tokens &&
              std::is_sorted(bounds.begin(), bounds.end()),
          {what, " must rise from 0 to the count of tokens, ", tokens});
  return bounds;
}

ByteGrid::ByteGrid(std::span<const float> values) {
  float low = 0;
  float high = 0;
  for (const float value : values) {
    low = std::min(low, value);
    high = std::max(high, value);
  }
  scale = high == low ? 1 : (high - low) / 255;
  zero_point = NumberCast<uint8_t>(std::rint(-low / scale));
}

uint8_t ByteGrid::CodeOf(float value) const {
  return NumberCast<uint8_t>(std::rint(value / scale) + static_cast<float>(zero_point));
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
