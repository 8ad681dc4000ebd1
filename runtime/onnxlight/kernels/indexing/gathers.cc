// Operators that read at given indices.
#include "onnxlight/kernels/indexing/indices.h"
#include "onnxlight/kernels/indexing/parts.h"
#include "onnxlight/kernels/toolkit/slices.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

class Gather final : public KernelBase {
 public:
  explicit Gather(Attributes& attrs) : axis_(attrs.Int("axis", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const int axis = Axis(axis_, x.rank());
    const Tensor rows = AxisPositions(rt, rt.Input(1), x.dim(axis));
    Shape shape = x.shape().Slice(0, axis);
    shape.append(rows.shape());
    shape.append(x.shape().Slice(axis + 1, x.rank()));
    rt.SetOutput(0, TakeRows(rt, x, x.shape().Product(0, axis), rows.Values<int64_t>(), shape));
  }

 private:
  int64_t axis_;
};

class GatherElements final : public KernelBase {
 public:
  explicit GatherElements(Attributes& attrs) : axis_(attrs.Int("axis", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const Tensor rows = ElementPositions(rt, x.shape(), rt.Input(1), Axis(axis_, x.rank()));
    rt.SetOutput(0, TakeRows(rt, x, 1, rows.Values<int64_t>(), rows.shape()));
  }

 private:
  int64_t axis_;
};

class GatherND final : public KernelBase {
 public:
  explicit GatherND(Attributes& attrs) : batch_dims_(attrs.Int("batch_dims", 0)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    const AddressedSlices slices = TuplePositions(rt, x.shape(), rt.Input(1), batch_dims_);
    rt.SetOutput(0, TakeRows(rt, x, 1, slices.rows.Values<int64_t>(), slices.shape));
  }

 private:
  int64_t batch_dims_;
};

}  // namespace

void RegisterGathers() {
  Register<Gather>("Gather", {2, 2});
  Register<GatherElements>("GatherElements", {2, 2});
  Register<GatherND>("GatherND", {2, 2});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
