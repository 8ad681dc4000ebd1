#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/arithmetic.h"
#include "onnxlight/cpu/vector/vector.h"
#include "onnxlight/onnx.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/elementwise.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

template <Operation kOperation>
HWY_INLINE Floats Combine(Floats a, Floats b) {
  switch (kOperation) {
    case Operation::kAdd:
      return a + b;
    case Operation::kSub:
      return a - b;
    case Operation::kMul:
      return a * b;
    case Operation::kDiv:
      return a / b;
    case Operation::kPRelu:
      return hn::IfThenElse(hn::Lt(a, Zeros()), a * b, a);
    case Operation::kMax:  // A NaN wins.
      return hn::IfThenElse(hn::Eq(a, a), AtLeast(b, a), a);
    case Operation::kMin:
      return hn::IfThenElse(hn::Eq(a, a), AtMost(b, a), a);
  }
}

// An operand that does not move has one element for a whole row.
template <Operation kOperation, bool kAMoves, bool kBMoves>
HWY_INLINE void CombineRow(const float* a, const float* b, float* out, int64_t count) {
  const Floats same_a = Splat(*a);
  const Floats same_b = Splat(*b);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Store(Combine<kOperation>(kAMoves ? Load(a + i) : same_a, kBMoves ? Load(b + i) : same_b),
          out + i);
  }
  if (const int64_t rest = count - i; rest != 0) {
    StoreFirst(Combine<kOperation>(kAMoves ? LoadFirst(a + i, rest) : same_a,
                                   kBMoves ? LoadFirst(b + i, rest) : same_b),
               out + i, rest);
  }
}

template <Operation kOperation>
void CombineBlock(const Broadcast::Block& block, const float* a, const float* b, float* out) {
  const auto [a_at, b_at, out_at, rows, count] = block;
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = a + a_at.first + row * a_at.row_stride;
    const float* y = b + b_at.first + row * b_at.row_stride;
    float* z = out + out_at + row * count;
    if (!a_at.moves) {
      CombineRow<kOperation, false, true>(x, y, z, count);
    } else if (!b_at.moves) {
      CombineRow<kOperation, true, false>(x, y, z, count);
    } else {
      CombineRow<kOperation, true, true>(x, y, z, count);
    }
  }
}

bool HasOnlyFinite(const float* x, int64_t count) {
  return SumOver(x, count, [](Floats v) HWY_ATTR { return v * Zeros(); }) == 0;
}

OperationLoop BlockFunction(Operation operation) {
  using enum Operation;
  static constexpr OperationLoop kLoops[] = {
      CombineBlock<kAdd>,   CombineBlock<kSub>, CombineBlock<kMul>, CombineBlock<kDiv>,
      CombineBlock<kPRelu>, CombineBlock<kMax>, CombineBlock<kMin>};
  return kLoops[static_cast<int>(operation)];
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

constexpr std::string_view kOperationNames[] = {"Add", "Sub", "Mul", "Div", "PRelu", "Max", "Min"};

void Combine(RuntimeContext& rt, Operation operation, const Broadcast& broadcast, const float* a,
             const float* b, float* out) {
  const OperationLoop loop = LoopOf(operation);
  broadcast.Run(rt, [&](const Broadcast::Block& block) { loop(block, a, b, out); });
}

class Arithmetic final : public TunedKernel {
 public:
  explicit Arithmetic(Operation operation) : operation_(operation) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    const Tensor& b = rt.Input(1);
    if (!IsFloatOrHalf(a.type()) || a.type() != b.type() || a.empty() || b.empty()) return false;
    const Broadcast broadcast(a.shape(), b.shape());
    const FloatInput left(rt, &a);
    const FloatInput right(rt, &b);
    FloatOutputInPlace y(rt, a.type(), broadcast.shape());
    Combine(rt, operation_, broadcast, left.data(), right.data(), y.data());
    return y.Finish();
  }

  Operation operation_;
};

TunedKernel* MakeArithmetic(Attributes& attrs, RuntimeContext& rt) {
  if (rt.opset() < 7) return Decline(rt, "before opset 7 it broadcasts by other rules");
  const std::optional<Operation> operation = OperationNamed(attrs.node().op_type());
  if (!operation || attrs.input_count() != 2) return Decline(rt, "it has not two inputs");
  return new Arithmetic(*operation);
}

bool RunFunction(RuntimeContext& rt, const Activation& function) {
  const Tensor& x = rt.Input(0);
  // The constants of a fused node may give a scalar an axis.
  if (!IsFloatOrHalf(x.type()) || x.rank() == 0) return false;
  const FloatInput in(rt, &x);
  FloatOutputInPlace y(rt, x.type(), x.shape());
  Activate(rt, function, in.data(), y.data(), x.size());
  return y.Finish();
}

class Function final : public TunedKernel {
 public:
  explicit Function(const Activation& activation) : activation_(activation) {}

 private:
  bool TryRun(RuntimeContext& rt) override { return RunFunction(rt, activation_); }

  Activation activation_;
};

TunedKernel* MakeFunction(Attributes& attrs, RuntimeContext& rt) {
  const std::string& op_type = attrs.node().op_type();
  if (op_type == "Selu" && rt.opset() < 6) return Decline(rt, "it has the defaults of opset 1");
  const std::optional<Activation> activation = Activation::Of(op_type, attrs);
  if (!activation) return Decline(rt, "its alpha is not positive");
  return new Function(*activation);
}

// With one exponent for all elements.
class Pow final : public TunedKernel {
 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& exponent = rt.Input(1);
    if (exponent.size() != 1 || exponent.rank() > rt.Input(0).rank()) return false;
    if (!IsReal(exponent.type()) && !IsInteger(exponent.type())) return false;
    const double exact = ReadReal(exponent, "the exponent");
    const auto rounded = static_cast<float>(exact);
    return rounded == exact && RunFunction(rt, Activation::Power(rounded));
  }
};

}  // namespace

void Activate(RuntimeContext& rt, const Activation& activation, const float* in, float* out,
              int64_t count) {
  constexpr int64_t kChunk = 64;
  const double cost = activation.kind < Activation::kSigmoid ? kChunk / 4 : kChunk;
  rt.ParallelFor(CeilDiv(count, kChunk), cost, [&](int64_t begin, int64_t end) {
    const int64_t first = begin * kChunk;
    Activate(activation, in + first, out + first, std::min(count, end * kChunk) - first);
  });
}

std::optional<Operation> OperationNamed(std::string_view op_type) {
  const auto* name = std::ranges::find(kOperationNames, op_type);
  if (name == std::end(kOperationNames)) return std::nullopt;
  return static_cast<Operation>(name - kOperationNames);
}

OperationLoop LoopOf(Operation operation) { return ONNXLIGHT_DISPATCH(BlockFunction)(operation); }

Tensor Combined(RuntimeContext& rt, Operation operation, const Tensor& a, const Tensor& b) {
  const Broadcast broadcast(a.shape(), b.shape());
  Tensor y = rt.Allocate(kFloat, broadcast.shape());
  if (!y.empty()) {
    Combine(rt, operation, broadcast, a.Data<float>(), b.Data<float>(), y.MutableData<float>());
  }
  return y;
}

Tensor Added(RuntimeContext& rt, const Tensor& a, const Tensor& b) {
  return Combined(rt, Operation::kAdd, a, b);
}

bool AreFinite(const float* x, int64_t count) {
  return ONNXLIGHT_DISPATCH(HasOnlyFinite)(x, count);
}

void RegisterElementwise(Backend& backend) {
  for (const std::string_view op_type : kOperationNames) Replace(backend, op_type, MakeArithmetic);
  for (const std::string_view op_type : Activation::Operators()) {
    Replace(backend, op_type, MakeFunction);
  }
  Replace(backend, "Pow", Make<Pow>);
  RegisterFused(backend, "Activation",
                [](Attributes& attrs, RuntimeContext& /*rt*/) -> TunedKernel* {
                  return new Function(Activation::Read(attrs));
                });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
