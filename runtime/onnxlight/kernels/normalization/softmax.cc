// Softmax, LogSoftmax and Hardmax.
#include "onnxlight/kernels/normalization/register.h"
#include "onnxlight/kernels/normalization/rows.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

struct Softmax {
  template <class T>
  void operator()(const T* x, int64_t count, T* y) const {
    SoftmaxRow(x, count, y);
  }
};

struct LogSoftmax {
  template <class T>
  void operator()(const T* x, int64_t count, T* y) const {
    LogSoftmaxRow(x, count, y);
  }
};

struct Hardmax {
  template <class T>
  void operator()(const T* x, int64_t count, T* y) const {
    std::fill_n(y, count, T{0});
    y[std::max_element(x, x + count) - x] = 1;
  }
};

template <class Row>
class AlongAxis final : public KernelBase {
 public:
  AlongAxis(Attributes& attrs, int opset)
      : flatten_(opset < 13), axis_(attrs.Int("axis", flatten_ ? 1 : -1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Shape axes{Axis(axis_, x.rank())};
    while (flatten_ && axes.back() + 1 < x.rank()) axes.push_back(axes.back() + 1);
    SetOutputAs(rt, 0, MapRows(rt, x, axes, Row()), x.type());
  }

 private:
  bool flatten_;  // Before opset 13, the axes from axis_ onward form one row.
  int64_t axis_;
};

}  // namespace

void RegisterSoftmax() {
  Register<AlongAxis<Softmax>>("Softmax", {1, 1});
  Register<AlongAxis<LogSoftmax>>("LogSoftmax", {1, 1});
  Register<AlongAxis<Hardmax>>("Hardmax", {1, 1});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
