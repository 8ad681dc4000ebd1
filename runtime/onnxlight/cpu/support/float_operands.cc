#include "onnxlight/cpu/support/float_operands.h"

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/halves.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/support/float_operands.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// Highway's own conversion neither rounds to even nor knows NaN on every target.
void Widen(const Float16* from, float* to, int64_t count) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  for (; i + 8 <= count; i += 8) {
    _mm256_storeu_ps(to + i,
                     _mm256_cvtph_ps(_mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i))));
  }
#endif
  for (; i < count; ++i) to[i] = static_cast<float>(from[i]);
}

void Narrow(const float* from, Float16* to, int64_t count) {
  int64_t i = 0;
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX2
  for (; i + 8 <= count; i += 8) {
    _mm_storeu_si128(reinterpret_cast<__m128i*>(to + i),
                     _mm256_cvtps_ph(_mm256_loadu_ps(from + i), _MM_FROUND_TO_NEAREST_INT));
  }
#endif
  for (; i < count; ++i) to[i] = Float16(from[i]);
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {

void WidenHalves(const Float16* from, float* to, int64_t count) {
  ONNXLIGHT_DISPATCH(Widen)(from, to, count);
}

Tensor OtherPrecision(RuntimeContext& rt, const Tensor& x) {
  Tensor y = rt.Allocate(x.type() == kFloat ? kFloat16 : kFloat, x.shape());
  if (x.type() == kFloat) {
    ONNXLIGHT_DISPATCH(Narrow)(x.Data<float>(), y.MutableData<Float16>(), x.size());
  } else {
    WidenHalves(x.Data<Float16>(), y.MutableData<float>(), x.size());
  }
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
