#include "onnxlight/kernels/elementwise/binary.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

constexpr double kCost = 2;

bool Fills(const Tensor& x, const Tensor& other) {
  return other.size() == 1 ? other.rank() <= x.rank() : other.shape() == x.shape();
}

// The operand that has the result's shape, if the other has it too or is one element.
const Tensor* FullOperand(const Tensor& a, const Tensor& b) {
  if (Fills(a, b)) return &a;
  return Fills(b, a) ? &b : nullptr;
}

void LoopFlat(RuntimeContext& rt, BinaryLoop loop, const BinaryOperands& operands, int64_t count) {
  if (count < kFewElements) {
    if (count > 0) loop(operands, 0, 0, 0, count);
    return;
  }
  rt.ParallelFor(count, kCost, [&](int64_t begin, int64_t end) {
    loop(operands, operands.a_repeats ? 0 : begin, operands.b_repeats ? 0 : begin, begin,
         end - begin);
  });
}

void LoopBroadcast(RuntimeContext& rt, BinaryLoop loop, const Tensor& a, const Tensor& b,
                   Tensor& y) {
  if (y.empty()) return;
  const Shape& shape = y.shape();
  const StridedLoop walk(shape, {BroadcastStrides(a.shape(), shape),
                                 BroadcastStrides(b.shape(), shape), StridesOf(shape)});
  const BinaryOperands operands{a.bytes(), b.bytes(), y.mutable_bytes(), walk.step(0) == 0,
                                walk.step(1) == 0};
  walk.Run(rt, kCost, [&](const StridedLoop::Offsets& at, int64_t count) {
    loop(operands, at[0], at[1], at[2], count);
  });
}

void RequireSameType(const Tensor& a, const Tensor& b) {
  if (a.type() == b.type()) return;
  Fail({"the inputs must have one type, not ", tensors::NameOf(a.type()), " and ",
        tensors::NameOf(b.type())});
}

class BinaryKernel final : public KernelBase {
 public:
  BinaryKernel(const BinaryTable& table, Attributes& attrs, int opset)
      : table_(table), legacy_(attrs, opset) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    const Tensor& b = rt.Input(1);
    if (legacy_.has_axis()) return RunBinary(rt, table_, a, legacy_.Aligned(a, b));
    RunBinary(rt, table_, a, b);
  }

 private:
  const BinaryTable& table_;
  LegacyBroadcast legacy_;
};

}  // namespace

void RunBinary(RuntimeContext& rt, const BinaryTable& table, const Tensor& a, const Tensor& b) {
  RequireSameType(a, b);
  const DataType type = table.ResultType(a.type());
  const BinaryLoop loop = table.Find(a.type());
  if (loop == nullptr) return SetOutputAs(rt, 0, Combine(rt, table, a, b), type);
  if (const Tensor* full = FullOperand(a, b)) {
    BinaryOperands operands{a.bytes(), b.bytes(), nullptr, a.size() == 1, b.size() == 1};
    Tensor& y = rt.OutputInPlace(0, type, full->shape());
    operands.y = y.mutable_bytes();
    return LoopFlat(rt, loop, operands, y.size());
  }
  LoopBroadcast(rt, loop, a, b, rt.OutputInPlace(0, type, BroadcastShapes(a.shape(), b.shape())));
}

Tensor Combine(RuntimeContext& rt, const BinaryTable& table, const Tensor& a, const Tensor& b) {
  const BinaryLoop loop = table.ForWidened(b.type());
  const DataType wide = Widened(b.type());
  Tensor y = rt.Allocate(table.ResultType(wide), BroadcastShapes(a.shape(), b.shape()));
  LoopBroadcast(rt, loop, Convert(rt, a, wide), Convert(rt, b, wide), y);
  return y;
}

Tensor CombineInputs(RuntimeContext& rt, const BinaryTable& table) {
  const Tensor& first = rt.Input(0);
  table.ForWidened(first.type());
  Tensor y = Convert(rt, first, Widened(first.type()));
  for (int i = 1; i < rt.input_count(); ++i) {
    RequireSameType(first, rt.Input(i));
    y = Combine(rt, table, y, rt.Input(i));
  }
  return y;
}

void RunVariadic(RuntimeContext& rt, const BinaryTable& table) {
  if (rt.input_count() == 2) return RunBinary(rt, table, rt.Input(0), rt.Input(1));
  SetOutputAs(rt, 0, CombineInputs(rt, table), rt.Input(0).type());
}

LegacyBroadcast::LegacyBroadcast(Attributes& attrs, int opset) {
  if (opset >= 7) return;
  const bool enabled = attrs.Bool("broadcast", false);
  if (enabled && attrs.Has("axis")) axis_ = attrs.Int("axis");
  attrs.Ignore("axis");
}

Tensor LegacyBroadcast::Aligned(const Tensor& a, const Tensor& b) const {
  if (!axis_ || b.size() == 1) return b;
  const int axis = Axis(*axis_, a.rank());
  Require(axis + b.rank() <= a.rank(),
          {"the second input does not fit the first from axis ", axis});
  Shape shape = b.shape();
  while (axis + shape.rank() < a.rank()) shape.push_back(1);
  return b.Reshaped(shape);
}

KernelBase* NewBinaryKernel(const BinaryTable& table, Attributes& attrs, RuntimeContext& rt) {
  return new BinaryKernel(table, attrs, rt.opset());
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
