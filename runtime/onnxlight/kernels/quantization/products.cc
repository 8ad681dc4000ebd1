// MatMulInteger and QLinearMatMul.
#include <string>

#include "onnxlight/kernels/quantization/quantization.h"
#include "onnxlight/kernels/toolkit/matrix.h"
#include "onnxlight/kernels/toolkit/small_floats.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

enum class Per : uint8_t { kRow, kColumn };

// Vectors become matrices as in numpy's matmul, so that rows and columns have fixed axes.
Tensor AsMatrices(const Tensor& x, Per per) {
  Require(x.rank() > 0, {"a matrix product takes no scalars"});
  if (x.rank() > 1) return x;
  return x.Reshaped(per == Per::kRow ? Shape{1, x.size()} : Shape{x.size(), 1});
}

// Takes away the axes that AsMatrices added.
Tensor WithoutAddedAxes(const Tensor& product, const Tensor& a, const Tensor& b) {
  Shape shape = product.shape();
  if (a.rank() == 1) shape.erase(shape.rank() - 2);
  if (b.rank() == 1) shape.erase(shape.rank() - 1);
  return product.Reshaped(shape);
}

// The strides that spread a scale or zero point over matrices of `shape`.
Shape SpreadStrides(const Tensor& parameter, Per per, const Shape& shape, const char* what) {
  if (parameter.size() == 1) return Shape::Filled(shape.rank(), 0);
  const bool by_row = per == Per::kRow;
  Shape own = parameter.shape();
  if (parameter.rank() <= 1) own = by_row ? Shape{parameter.size(), 1} : Shape{1, parameter.size()};
  Require(own[own.rank() - (by_row ? 1 : 2)] == 1,
          {what, " must have one value, or one for each ", by_row ? "row" : "column"});
  return BroadcastStrides(own, shape);
}

// The 8-bit matrices of an input less their zero points, as T.
template <class T>
Tensor Centered(RuntimeContext& rt, int index, int zero_index, Per per) {
  const Tensor x = AsMatrices(rt.Input(index), per);
  const bool is_float8 = IsSmallFloat(x.type()) && std::is_floating_point_v<T>;
  if (BitsOf(x.type()) != 8 || !(IsInteger(x.type()) || is_float8)) FailType(x.type());
  Tensor y = Convert(rt, x, kTypeOf<T>);
  if (!rt.HasInput(zero_index)) return y;
  RequireType(rt.Input(zero_index), x.type(), "a zero point");
  const Tensor zeros = InputAs<T>(rt, zero_index);
  const Shape strides = SpreadStrides(zeros, per, x.shape(), "a zero point");
  if (y.empty()) return y;
  const StridedLoop walk(x.shape(), {StridesOf(x.shape()), strides});
  T* values = y.MutableData<T>();
  walk.Run(rt, 1, [&](const StridedLoop::Offsets& at, int64_t count) {
    T* run = values + at[0];
    const T* zero = zeros.Data<T>() + at[1];
    if (const int64_t step = walk.step(1); step != 0) {
      for (int64_t i = 0; i < count; ++i) run[i] -= zero[i * step];
    } else {
      const T origin = *zero;
      for (int64_t i = 0; i < count; ++i) run[i] -= origin;
    }
  });
  return y;
}

void MatMulInteger(RuntimeContext& rt) {
  const Tensor product = MatrixProduct(rt, Centered<int32_t>(rt, 0, 2, Per::kRow),
                                       Centered<int32_t>(rt, 1, 3, Per::kColumn));
  rt.SetOutput(0, WithoutAddedAxes(product, rt.Input(0), rt.Input(1)));
}

enum QLinearInput : uint8_t { kA, kAScale, kAZero, kB, kBScale, kBZero, kYScale, kYZero };

template <class T>
Tensor FloatProduct(RuntimeContext& rt) {
  return Convert(rt,
                 MatrixProduct(rt, Centered<T>(rt, kA, kAZero, Per::kRow),
                               Centered<T>(rt, kB, kBZero, Per::kColumn)),
                 kFloat);
}

// Replaces each sum with finish(sum in units of the output's scale, zero point).
template <class Finish>
void Rescale(RuntimeContext& rt, Tensor& sums, Finish finish) {
  const Tensor a_scales = InputAs<float>(rt, kAScale);
  const Tensor b_scales = InputAs<float>(rt, kBScale);
  const Tensor y_scales = InputAs<float>(rt, kYScale);
  const Tensor y_zeros = InputAs<float>(rt, kYZero);
  RequireSize(y_zeros, y_scales.size(), "y_zero_point");
  const Shape& shape = sums.shape();
  const StridedLoop walk(shape,
                         {StridesOf(shape), SpreadStrides(a_scales, Per::kRow, shape, "a_scale"),
                          SpreadStrides(b_scales, Per::kColumn, shape, "b_scale"),
                          SpreadStrides(y_scales, Per::kRow, shape, "y_scale")});
  if (sums.empty()) return;
  auto* values = sums.MutableData<float>();
  walk.Run(rt, 8, [&](const StridedLoop::Offsets& at, int64_t count) {
    float* run = values + at[0];
    const float* a = a_scales.Data<float>() + at[1];
    const float* b = b_scales.Data<float>() + at[2];
    const float* y = y_scales.Data<float>() + at[3];
    const float* zero = y_zeros.Data<float>() + at[3];
    const int64_t a_step = walk.step(1);
    const int64_t b_step = walk.step(2);
    const int64_t y_step = walk.step(3);
    for (int64_t i = 0; i < count; ++i) {
      run[i] = finish(run[i] * (a[i * a_step] * b[i * b_step] / y[i * y_step]), zero[i * y_step]);
    }
  });
}

void QLinearMatMul(RuntimeContext& rt) {
  const Tensor& a = rt.Input(kA);
  const Tensor& b = rt.Input(kB);
  const DataType type = rt.Input(kYZero).type();
  Tensor y = IsInteger(a.type()) && IsInteger(b.type()) ? FloatProduct<int32_t>(rt)
                                                        : FloatProduct<float>(rt);
  if (IsSmallFloat(type)) {
    Rescale(rt, y, [](float value, float zero) { return value + zero; });
  } else {
    Rescale(rt, y, [round = IntegerRounder(type)](float value, float zero) {
      return static_cast<float>(round(value, static_cast<int32_t>(zero)));
    });
  }
  SetOutputAs(rt, 0, WithoutAddedAxes(y, a, b), type);
}

}  // namespace

void RegisterQuantizedProductKernels() {
  Register("MatMulInteger", {2, 4}, MatMulInteger);
  Register("QLinearMatMul", {8, 8}, QLinearMatMul);
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
