#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/float_operands.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/broadcast.h"
#include "onnxlight/cpu/vector/vector.h"
#include "onnxlight/onnx.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/elementwise.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/support/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

template <char kSign>
HWY_INLINE Floats Combine(Floats a, Floats b) {
  return kSign == '+' ? a + b : kSign == '-' ? a - b : kSign == '*' ? a * b : a / b;
}

// An operand that does not move has one element for a whole row.
template <char kSign, bool kAMoves, bool kBMoves>
HWY_INLINE void CombineRow(const float* a, const float* b, float* out, int64_t count) {
  const Floats same_a = Splat(*a);
  const Floats same_b = Splat(*b);
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) {
    Store(Combine<kSign>(kAMoves ? Load(a + i) : same_a, kBMoves ? Load(b + i) : same_b), out + i);
  }
  if (const int64_t rest = count - i; rest != 0) {
    StoreFirst(Combine<kSign>(kAMoves ? LoadFirst(a + i, rest) : same_a,
                              kBMoves ? LoadFirst(b + i, rest) : same_b),
               out + i, rest);
  }
}

template <char kSign>
void CombineBlock(const Broadcast::Block& block, const float* a, const float* b, float* out) {
  const auto [a_at, b_at, out_at, rows, count] = block;
  for (int64_t row = 0; row < rows; ++row) {
    const float* x = a + a_at.first + row * a_at.row_stride;
    const float* y = b + b_at.first + row * b_at.row_stride;
    float* z = out + out_at + row * count;
    if (!a_at.moves) {
      CombineRow<kSign, false, true>(x, y, z, count);
    } else if (!b_at.moves) {
      CombineRow<kSign, true, false>(x, y, z, count);
    } else {
      CombineRow<kSign, true, true>(x, y, z, count);
    }
  }
}

bool HasOnlyFinite(const float* x, int64_t count) {
  return SumOver(x, count, [](Floats v) HWY_ATTR { return v * Zeros(); }) == 0;
}

auto* LoopOf(char sign) {
  return sign == '+'   ? CombineBlock<'+'>
         : sign == '-' ? CombineBlock<'-'>
         : sign == '*' ? CombineBlock<'*'>
                       : CombineBlock<'/'>;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

void Combine(RuntimeContext& rt, char sign, const Broadcast& broadcast, const float* a,
             const float* b, float* out) {
  auto* const loop = ONNXLIGHT_DISPATCH(LoopOf)(sign);
  broadcast.Run(rt, [&](const Broadcast::Block& block) { loop(block, a, b, out); });
}

class Arithmetic final : public TunedKernel {
 public:
  explicit Arithmetic(char sign) : sign_(sign) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    const Tensor& b = rt.Input(1);
    if (!IsFloatOrHalf(a.type()) || a.type() != b.type() || a.empty() || b.empty()) return false;
    const Broadcast broadcast(a.shape(), b.shape());
    const FloatInput left(rt, &a);
    const FloatInput right(rt, &b);
    FloatOutputInPlace y(rt, a.type(), broadcast.shape());
    Combine(rt, sign_, broadcast, left.data(), right.data(), y.data());
    return y.Finish();
  }

  char sign_;
};

template <char kSign>
TunedKernel* MakeArithmetic(Attributes& /*attrs*/, RuntimeContext& rt) {
  if (rt.opset() < 7) return Decline(rt, "before opset 7 it broadcasts by other rules");
  return new Arithmetic(kSign);
}

class Function final : public TunedKernel {
 public:
  explicit Function(const Activation& activation) : activation_(activation) {}

 private:
  bool TryRun(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    // The constants of a fused node may give a scalar an axis.
    if (!IsFloatOrHalf(x.type()) || x.rank() == 0) return false;
    const FloatInput in(rt, &x);
    FloatOutputInPlace y(rt, x.type(), x.shape());
    Activate(rt, activation_, in.data(), y.data(), x.size());
    return y.Finish();
  }

  Activation activation_;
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

Tensor Added(RuntimeContext& rt, const Tensor& a, const Tensor& b) {
  const Broadcast broadcast(a.shape(), b.shape());
  Tensor y = rt.Allocate(kFloat, broadcast.shape());
  if (!y.empty()) {
    Combine(rt, '+', broadcast, a.Data<float>(), b.Data<float>(), y.MutableData<float>());
  }
  return y;
}

bool AreFinite(const float* x, int64_t count) {
  return ONNXLIGHT_DISPATCH(HasOnlyFinite)(x, count);
}

void RegisterElementwise(Backend& backend) {
  Replace(backend, "Add", MakeArithmetic<'+'>);
  Replace(backend, "Sub", MakeArithmetic<'-'>);
  Replace(backend, "Mul", MakeArithmetic<'*'>);
  Replace(backend, "Div", MakeArithmetic<'/'>);
  for (const char* op_type : {"Relu", "LeakyRelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish",
                              "Tanh", "Gelu", "Erf", "Exp", "Sqrt"}) {
    Replace(backend, op_type, [](Attributes& attrs, RuntimeContext& /*rt*/) -> TunedKernel* {
      const std::optional<Activation> activation = Activation::Of(attrs.node().op_type(), attrs);
      return activation ? new Function(*activation) : nullptr;
    });
  }
  RegisterFused(backend, "Activation",
                [](Attributes& attrs, RuntimeContext& /*rt*/) -> TunedKernel* {
                  return new Function(Activation::Read(attrs));
                });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
