// QLinearAdd and QLinearMul. They work on the codes with ratios of the scales, as onnxruntime does:
// calibration often makes these ratios 1 or 1/2, and then whole tensors lie on ties, which a detour
// through the real values would break at random.
#include "onnxlight/kernels/microsoft/register.h"
#include "onnxlight/kernels/quantization/quantization.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// Reads a scale, and the zero point that may follow it.
struct CodeMeaning {
  CodeMeaning(RuntimeContext& rt, int input)
      : scale(static_cast<float>(ReadReal(rt.Input(input), "a scale"))) {
    if (!rt.HasInput(input + 1)) return;
    RequireType(rt.Input(input + 1), rt.Input(0).type(), "a zero point");
    zero = static_cast<float>(ReadInt(rt.Input(input + 1), "a zero point"));
  }

  float scale;
  float zero = 0;
};

// The result's codes are formula(a, b), rounded.
template <class Formula>
void CombineCodes(RuntimeContext& rt, const Formula& formula) {
  const DataType type = rt.Input(0).type();
  if (type != kUint8 && type != kInt8) FailType(type);
  RequireType(rt.Input(3), type, "B");
  const Shape shape = BroadcastShapes(rt.Input(0).shape(), rt.Input(3).shape());
  const Tensor a = Expanded(rt, rt.Input(0), shape);
  const Tensor b = Expanded(rt, rt.Input(3), shape);
  Tensor& y = rt.Output(0, type, shape);
  Dispatch(Types<uint8_t, int8_t>(), type, [&]<class T>() {
    rt.ParallelFor(y.size(), 2, [&](int64_t begin, int64_t end) {
      // Local copies, which no store of a byte can be taken to change.
      const Formula combine = formula;
      const IntegerRounder round(type);
      const T* first = a.Data<T>();
      const T* second = b.Data<T>();
      T* out = y.MutableData<T>();
      for (int64_t i = begin; i < end; ++i)
        out[i] = static_cast<T>(round(combine(first[i], second[i]), 0));
    });
  });
}

void QLinearAdd(RuntimeContext& rt) {
  const CodeMeaning a(rt, 1);
  const CodeMeaning b(rt, 4);
  const CodeMeaning y(rt, 6);
  const float a_ratio = a.scale / y.scale;
  const float b_ratio = b.scale / y.scale;
  const float offset = y.zero - (a_ratio * a.zero + b_ratio * b.zero);
  CombineCodes(
      rt, [=](float first, float second) { return first * a_ratio + (second * b_ratio + offset); });
}

void QLinearMul(RuntimeContext& rt) {
  const CodeMeaning a(rt, 1);
  const CodeMeaning b(rt, 4);
  const CodeMeaning y(rt, 6);
  const float ratio = a.scale * b.scale / y.scale;
  CombineCodes(rt, [=](float first, float second) {
    return (first - a.zero) * (second - b.zero) * ratio + y.zero;
  });
}

}  // namespace

void RegisterQuantizedArithmetic() {
  Register("com.microsoft:QLinearAdd", {2, 8}, QLinearAdd);
  Register("com.microsoft:QLinearMul", {2, 8}, QLinearMul);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
