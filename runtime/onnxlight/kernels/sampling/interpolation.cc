#include "onnxlight/kernels/sampling/interpolation.h"

#include <cstring>

#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

DataType MixingType(DataType type) {
  if (type == kString) {
    Fail(wire::kUnsupported, {"strings can only be sampled in mode \"nearest\""});
  }
  return Widened(type) == kFloat || type == kComplex64 ? kFloat : kDouble;
}

Tensor ForMixing(RuntimeContext& rt, const Tensor& x, DataType mixing_type) {
  return Convert(rt, ComplexAsPairs(x), mixing_type);
}

Tensor FromMixed(RuntimeContext& rt, const Tensor& mixed, DataType type, bool rounds) {
  if (IsComplex(type)) {
    const Tensor pairs = Convert(rt, mixed, MixingType(type));
    Tensor y = rt.Allocate(type, pairs.shape().Slice(0, pairs.rank() - 1));
    std::memcpy(y.mutable_bytes(), pairs.bytes(), y.byte_size());
    return y;
  }
  if (!IsInteger(type)) return Convert(rt, mixed, type);
  Tensor y;
  Dispatch(Integers(), type, [&]<class T>() {
    y = rt.Allocate(kTypeOf<T>, mixed.shape());
    T* out = y.MutableData<T>();
    for (const double value : mixed.Values<double>()) {
      // Weights add up to 1 only roughly, which must not truncate a flat 255 to 254.
      const double nearest = std::nearbyint(value);
      *out++ = NumberCast<T>(rounds || std::abs(value - nearest) < 1e-5 ? nearest : value);
    }
  });
  return Convert(rt, y, type);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
