// LayerNormalization and RMSNormalization.
#include "onnxlight/kernels/normalization/layer_norm.h"

#include "onnxlight/kernels/normalization/register.h"
#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A scale or bias as one row if it is the same for all rows, and else as large as x.
template <class T>
class RowParameter {
 public:
  RowParameter(RuntimeContext& rt, const Tensor& parameter, const Shape& x, int axis)
      : values_(Convert(rt, parameter, kTypeOf<T>)) {
    const int64_t length = x.Product(axis, x.rank());
    // Exporters also give the row flattened.
    if (parameter.rank() == 1 && parameter.size() == length) return;
    const Shape strides = BroadcastStrides(parameter.shape(), x);
    Shape shape = x;
    for (int i = 0; i < axis; ++i) {
      if (strides[i] != 0 && x[i] != 1) row_step_ = length;
    }
    if (row_step_ == 0) std::fill_n(shape.begin(), axis, 1);
    values_ = Compacted(rt, values_, shape, {strides});
  }

  const T* Row(int64_t row) const { return values_.Data<T>() + row * row_step_; }

 private:
  Tensor values_;
  int64_t row_step_ = 0;
};

class LayerNormalization final : public KernelBase {
 public:
  LayerNormalization(Attributes& attrs, int opset)
      : norm_{true, attrs.Int("axis", -1), attrs.Float("epsilon", 1e-5F)},
        stash_type_(attrs.Type("stash_type", kFloat)),
        has_type_of_scale_(opset < 17) {
    Require(IsReal(stash_type_), {"stash_type must be a floating-point type"});
  }

  void Run(RuntimeContext& rt) override {
    const LayerNorm::Result result = norm_.Apply(rt, rt.Input(0), rt.Input(1), rt.OptionalInput(2));
    SetOutputAs(rt, 0, result.y, rt.Input(has_type_of_scale_ ? 1 : 0).type());
    SetOutputAs(rt, 1, result.mean, stash_type_);
    SetOutputAs(rt, 2, result.inverse_deviation, stash_type_);
  }

 private:
  LayerNorm norm_;
  DataType stash_type_;
  bool has_type_of_scale_;  // In onnxruntime's own operator, which came before ONNX's.
};

class RmsNormalization final : public KernelBase {
 public:
  explicit RmsNormalization(Attributes& attrs)
      : norm_{false, attrs.Int("axis", -1), attrs.Float("epsilon", 1e-5F)} {
    attrs.Ignore("stash_type");  // Sums are always taken in double.
  }

  void Run(RuntimeContext& rt) override {
    SetOutputAs(rt, 0, norm_.Apply(rt, rt.Input(0), rt.Input(1), nullptr).y, rt.Input(1).type());
  }

 private:
  LayerNorm norm_;
};

}  // namespace

LayerNorm::Result LayerNorm::Apply(RuntimeContext& rt, const Tensor& x, const Tensor& scale,
                                   const Tensor* bias) const {
  if (!IsReal(scale.type())) FailType(scale.type());
  const int first = Axis(axis, x.rank());
  const int64_t length = x.shape().Product(first, x.rank());
  Shape reduced = x.shape();
  std::fill(reduced.begin() + first, reduced.end(), 1);
  Result result;
  Dispatch(Reals(), x.type(), [&]<class T>() {
    const Tensor wide = Convert(rt, x, kTypeOf<T>);
    const RowParameter<T> scales(rt, scale, x.shape(), first);
    const RowParameter<T> biases(rt, bias != nullptr ? *bias : rt.Zeros(kTypeOf<T>, {length}),
                                 x.shape(), first);
    result = {rt.Allocate(kTypeOf<T>, x.shape()), rt.Allocate(kTypeOf<T>, reduced),
              rt.Allocate(kTypeOf<T>, reduced)};
    rt.ParallelFor(result.mean.size(), 6 * static_cast<double>(length),
                   [&](int64_t begin, int64_t end) {
                     for (int64_t row = begin; row < end; ++row) {
                       const T* in = wide.Data<T>() + row * length;
                       T* out = result.y.MutableData<T>() + row * length;
                       const Moments moments = MomentsOf(in, length, centered);
                       const auto mean = static_cast<T>(moments.mean);
                       const auto factor = static_cast<T>(moments.InverseDeviation(epsilon));
                       const T* gain = scales.Row(row);
                       const T* shift = biases.Row(row);
                       for (int64_t i = 0; i < length; ++i)
                         out[i] = (in[i] - mean) * factor * gain[i] + shift[i];
                       result.mean.MutableData<T>()[row] = mean;
                       result.inverse_deviation.MutableData<T>()[row] = factor;
                     }
                   });
  });
  return result;
}

void RegisterLayerNorm() {
  Register<LayerNormalization>("LayerNormalization", {2, 3, 3});
  Register<RmsNormalization>("RMSNormalization", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
