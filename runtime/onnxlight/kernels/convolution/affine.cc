#include "onnxlight/kernels/convolution/affine.h"

#include <cmath>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void RequireBytes(const Tensor& x) {
  if (x.type() != kInt8 && x.type() != kUint8) FailType(x.type());
}

// Calls body(entry, begin, end) for each run of elements of x that share an entry of `parameter`.
void ForEachEntry(const Tensor& x, int axis, const Tensor& parameter, const char* what,
                  utils::FunctionRef<void(int64_t entry, int64_t begin, int64_t end)> body) {
  if (parameter.size() == 1) return body(0, 0, x.size());
  RequireSize(parameter, axis == kWholeTensor ? 1 : x.shape()[axis], what);
  const AroundAxis around(x.shape(), axis);
  for (int64_t run = 0; run * around.inner < x.size(); ++run) {
    body(run % around.length, run * around.inner, (run + 1) * around.inner);
  }
}

}  // namespace

Tensor MinusZeroPoint(RuntimeContext& rt, const Tensor& x, const Tensor* zero_point, int axis) {
  RequireBytes(x);
  Tensor wide = Convert(rt, x, kInt32);
  if (zero_point == nullptr) return wide;
  RequireType(*zero_point, x.type(), "the zero point");
  const Tensor points = Convert(rt, *zero_point, kInt32);
  auto* values = wide.MutableData<int32_t>();
  ForEachEntry(x, axis, points, "the zero point", [&](int64_t entry, int64_t begin, int64_t end) {
    const int32_t point = points.Data<int32_t>()[entry];
    for (int64_t i = begin; i < end; ++i) values[i] -= point;
  });
  return wide;
}

Tensor ScaledSums(RuntimeContext& rt, const Tensor& sums, int axis, float input_scale,
                  const Tensor& weight_scales, float output_scale) {
  const Tensor scales = Convert(rt, weight_scales, kFloat);
  Tensor y = rt.Allocate(kFloat, sums.shape());
  const auto* in = sums.Data<int32_t>();
  auto* out = y.MutableData<float>();
  ForEachEntry(y, axis, scales, "the weights' scale",
               [&](int64_t entry, int64_t begin, int64_t end) {
                 const float factor = input_scale * scales.Data<float>()[entry] / output_scale;
                 for (int64_t i = begin; i < end; ++i) out[i] = static_cast<float>(in[i]) * factor;
               });
  return y;
}

Tensor RoundedToBytes(RuntimeContext& rt, const Tensor& x, const Tensor& zero_point) {
  RequireBytes(zero_point);
  const auto point = static_cast<float>(ReadInt(zero_point, "the output's zero point"));
  Tensor y = rt.Allocate(zero_point.type(), x.shape());
  Dispatch(Types<int8_t, uint8_t>(), y.type(), [&]<class T>() {
    T* out = y.MutableData<T>();
    for (const float value : x.Values<float>()) *out++ = NumberCast<T>(std::rint(value) + point);
  });
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
