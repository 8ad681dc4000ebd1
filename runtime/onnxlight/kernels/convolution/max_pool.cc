// MaxPool and MaxUnpool.
#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "onnxlight/kernels/convolution/pool_pass.h"
#include "onnxlight/kernels/convolution/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// The first of equal values wins, and any number wins over NaN. A window of padding alone gives
// the lowest value, and the index -1.
template <class T>
void TakeMaxima(RuntimeContext& rt, const PoolPass& pass, const T* x, const int64_t* x_indices,
                T* y, int64_t* y_indices) {
  pass.Run(rt, [&](const PoolSpan& span) {
    for (int64_t i = 0; i < span.width; ++i) {
      int64_t place = span.first + i;
      T best = span.taps == 0 ? std::numeric_limits<T>::lowest() : x[place];
      for (int64_t tap = 1; tap < span.taps; ++tap) {
        const int64_t next = span.first + tap * span.step + i;
        const bool is_better = x[next] > best || std::isnan(best);
        place = is_better ? next : place;
        best = is_better ? x[next] : best;
      }
      y[span.result + i] = best;
      if (y_indices != nullptr) y_indices[span.result + i] = span.taps == 0 ? -1 : x_indices[place];
    }
  });
}

// The index of each element. In column-major order the images still follow each other.
Tensor ElementIndices(RuntimeContext& rt, const Shape& shape, bool column_major) {
  Tensor indices = rt.Allocate(kInt64, shape);
  const std::span<int64_t> values = indices.MutableValues<int64_t>();
  std::iota(values.begin(), values.end(), int64_t{0});
  if (!column_major) return indices;
  Shape strides = StridesOf(shape);
  for (int axis = 2; axis < shape.rank(); ++axis) strides[axis] = shape.Product(2, axis);
  return Compacted(rt, indices, shape, {strides});
}

class MaxPool final : public KernelBase {
 public:
  explicit MaxPool(Attributes& attrs)
      : window_(WindowAttributes::OfPool(attrs)),
        column_major_(attrs.Bool("storage_order", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Window window = window_.Slide(x.shape());
    const bool has_indices = rt.HasOutput(1);
    Dispatch(Reals::With<int8_t, uint8_t>(), x.type(), [&]<class T>() {
      Tensor values = InputAs<T>(rt, 0);
      Tensor indices = has_indices ? ElementIndices(rt, x.shape(), column_major_) : Tensor();
      // In this order, ties go to the first element in row-major order.
      for (int axis = window.rank() - 1; axis >= 0; --axis) {
        const PoolPass pass(values.shape(), window, axis);
        Tensor maxima = rt.Allocate(kTypeOf<T>, pass.result_shape());
        Tensor places = has_indices ? rt.Allocate(kInt64, pass.result_shape()) : Tensor();
        TakeMaxima(rt, pass, values.Data<T>(), has_indices ? indices.Data<int64_t>() : nullptr,
                   maxima.MutableData<T>(), has_indices ? places.MutableData<int64_t>() : nullptr);
        values = std::move(maxima);
        indices = std::move(places);
      }
      SetOutputAs(rt, 0, values, x.type());
      if (has_indices) rt.SetOutput(1, indices);
    });
  }

 private:
  WindowAttributes window_;
  bool column_major_;
};

class MaxUnpool final : public KernelBase {
 public:
  explicit MaxUnpool(Attributes& attrs) : window_(WindowAttributes::OfPool(attrs)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor& indices = rt.Input(1);
    RequireType(indices, kInt64, "I");
    RequireShape(indices, x.shape(), "I");
    Shape filter{1, 1};
    filter.append(window_.kernel_shape);
    Require(filter.rank() == x.rank(),
            {"the input has rank ", x.rank(), "; kernel_shape calls for ", filter.rank()});
    const Shape shape =
        rt.HasInput(2) ? ReadInts(rt.Input(2), "output_shape")
                       : window_.SlideTransposed(x.shape(), filter).ImageShape(x.dim(0), x.dim(1));
    Require(shape.rank() == x.rank(),
            {"output_shape has ", shape.rank(), " entries; expected ", x.rank()});
    Dispatch(Reals(), x.type(), [&]<class T>() {
      const Tensor wide = InputAs<T>(rt, 0);
      Tensor y = rt.Zeros(kTypeOf<T>, shape);
      const T* in = wide.Data<T>();
      T* out = y.MutableData<T>();
      for (const int64_t index : indices.Values<int64_t>()) {
        if (index < 0 || index >= y.size()) Fail({"index ", index, " is outside ", y.Describe()});
        out[index] = *in++;
      }
      SetOutputAs(rt, 0, y, x.type());
    });
  }

 private:
  WindowAttributes window_;
};

}  // namespace

void RegisterMaxPool() {
  Register<MaxPool>("MaxPool", {1, 1, 2});
  Register<MaxUnpool>("MaxUnpool", {2, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
