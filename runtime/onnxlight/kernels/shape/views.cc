// Operators that move no element.
#include "onnxlight/kernels/shape/parts.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void Identity(RuntimeContext& rt) { rt.SetOutput(0, rt.TakeInput(0)); }

class Reshape final : public KernelBase {
 public:
  Reshape(Attributes& attrs, int opset)
      : shape_(attrs, "shape", 1, opset < 5), allow_zero_(attrs.Bool("allowzero", false)) {
    RequireInputs(attrs, opset < 5 ? 1 : 2, opset < 5 ? 1 : 2);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Shape shape = shape_.Read(rt);
    int open_axis = -1;
    for (int i = 0; i < shape.rank(); ++i) {
      if (shape[i] == 0 && !allow_zero_) {
        Require(i < x.rank(), {"shape has a 0 for axis ", i, ", which the input lacks"});
        shape[i] = x.dim(i);
      } else if (shape[i] == -1) {
        Require(open_axis < 0, {"shape has more than one -1"});
        open_axis = i;
        shape[i] = 1;
      }
    }
    const int64_t known = shape.ElementCount();
    if (open_axis >= 0 && known > 0) shape[open_axis] = x.size() / known;
    if (open_axis >= 0 ? known == 0 || x.size() % known != 0 : known != x.size()) {
      Fail({"cannot reshape ", x.shape().ToString(), " to ", shape_.Read(rt).ToString()});
    }
    rt.SetOutput(0, x.Reshaped(shape));
  }

 private:
  IntsArgument shape_;
  bool allow_zero_;
};

class Flatten final : public KernelBase {
 public:
  explicit Flatten(Attributes& attrs) : axis_(attrs.Int("axis", 1)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int cut = axis_ == x.rank() ? x.rank() : Axis(axis_, x.rank());
    rt.SetOutput(0, x.Reshaped({x.shape().Product(0, cut), x.shape().Product(cut, x.rank())}));
  }

 private:
  int64_t axis_;
};

class Squeeze final : public KernelBase {
 public:
  Squeeze(Attributes& attrs, int opset) : axes_(attrs, "axes", 1, opset < 13) {
    RequireInputs(attrs, 1, opset < 13 ? 1 : 2);
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape axes = axes_.Read(rt);
    Shape listed = Shape::Filled(x.rank(), 0);
    for (const int64_t given : axes) {
      const int axis = Axis(given, x.rank());
      Require(x.dim(axis) == 1, {"axis ", given, " has length ", x.dim(axis), ", not 1"});
      listed[axis] = 1;
    }
    Shape shape;
    for (int i = 0; i < x.rank(); ++i) {
      if (axes.empty() ? x.dim(i) != 1 : listed[i] == 0) shape.push_back(x.dim(i));
    }
    rt.SetOutput(0, x.Reshaped(shape));
  }

 private:
  IntsArgument axes_;
};

class Unsqueeze final : public KernelBase {
 public:
  Unsqueeze(Attributes& attrs, int opset) : axes_(attrs, "axes", 1, opset < 13) {
    RequireInputs(attrs, opset < 13 ? 1 : 2, opset < 13 ? 1 : 2);
    Require(opset >= 13 || attrs.Has("axes"), {"attribute \"axes\" is missing"});
  }

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Shape axes = axes_.Read(rt);
    Shape shape = Shape::Filled(int64_t{x.rank()} + axes.rank(), 0);
    for (const int64_t axis : Axes(axes, shape.rank())) shape[axis] = 1;
    int next = 0;
    for (int64_t& length : shape) {
      if (length == 0) length = x.dim(next++);
    }
    rt.SetOutput(0, x.Reshaped(shape));
  }

 private:
  IntsArgument axes_;
};

}  // namespace

void RegisterViews() {
  Register("Identity", {1, 1}, Identity);
  Register<Reshape>("Reshape", {1, 2});
  Register<Flatten>("Flatten", {1, 1});
  Register<Squeeze>("Squeeze", {1, 2});
  Register<Unsqueeze>("Unsqueeze", {1, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
