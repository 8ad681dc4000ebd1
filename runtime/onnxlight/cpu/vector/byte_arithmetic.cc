#include "onnxlight/cpu/vector/byte_arithmetic.h"

#include "onnxlight/cpu/support/dispatch.h"
#include "onnxlight/cpu/support/tuned_kernel.h"
#include "onnxlight/cpu/vector/broadcast.h"
#include "onnxlight/cpu/vector/byte_table.h"
#include "onnxlight/cpu/vector/quantization.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "onnxlight/cpu/vector/byte_arithmetic.cc"
#include "hwy/foreach_target.h"
#include "onnxlight/cpu/vector/codes-inl.h"

HWY_BEFORE_NAMESPACE();
namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE {
namespace {

// One row of an operand. One that does not move is read from a vector of copies.
class ByteOperand {
 public:
  HWY_INLINE ByteOperand(const uint8_t* codes, const Broadcast::Operand& operand, int64_t row)
      : next(codes + operand.first + row * operand.row_stride), step(operand.moves ? kLanes : 0) {
    if (operand.moves) return;
    std::fill_n(copies_, kLanes, *next);
    next = copies_;
  }

  const uint8_t* next;
  int64_t step;

 private:
  uint8_t copies_[kLanes];
};

template <bool kMultiplies, bool kFlips>
void CombineBytes(const ByteFormula& formula, const uint8_t* a, const uint8_t* b, uint8_t* y,
                  const Broadcast::Block& block) {
  const ByteFormula f = formula;
  const Rounder round(f.range);
  const auto combine = [&](const uint8_t* from_a, const uint8_t* from_b, uint8_t* to,
                           int64_t count) HWY_ATTR {
    Ints first = LoadCodes(from_a, count);
    Ints second = LoadCodes(from_b, count);
    if constexpr (kFlips) {
      first = hn::Xor(first, SplatInt(f.a_flip));
      second = hn::Xor(second, SplatInt(f.b_flip));
    }
    const Floats u = hn::ConvertTo(kFloats, first);
    const Floats v = hn::ConvertTo(kFloats, second);
    if constexpr (kMultiplies) {
      const Floats product = (u - Splat(f.a_term)) * (v - Splat(f.b_term));
      StoreCodes(round(hn::MulAdd(product, Splat(f.factor), Splat(f.offset))), to, count);
    } else {
      const Floats rest = hn::MulAdd(v, Splat(f.b_term), Splat(f.offset));
      StoreCodes(round(hn::MulAdd(u, Splat(f.a_term), rest)), to, count);
    }
  };
  const int64_t length = block.length;
  for (int64_t row = 0; row < block.rows; ++row, y += length) {
    const ByteOperand first(a, block.a, row);
    const ByteOperand second(b, block.b, row);
    const uint8_t* from_a = first.next;
    const uint8_t* from_b = second.next;
    const int64_t a_step = first.step;
    const int64_t b_step = second.step;
    int64_t i = 0;
    for (; i + kLanes <= length; i += kLanes, from_a += a_step, from_b += b_step) {
      combine(from_a, from_b, y + i, kLanes);
    }
    if (i != length) combine(from_a, from_b, y + i, length - i);
  }
}

auto* CombiningFunction(bool multiplies, [[maybe_unused]] bool flips) {
  if (multiplies) return CombineBytes<true, true>;
  // Residual sums are the ones worth a form for unsigned codes alone.
  if constexpr (kLanes > 4) {
    if (!flips) return CombineBytes<false, false>;
  }
  return CombineBytes<false, true>;
}

}  // namespace
}  // namespace ONNX_LIGHT_NAMESPACE::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

ByteScheme RequiredScheme(Attributes& attrs, std::string_view name) {
  const std::optional<ByteScheme> scheme = ByteScheme::Read(attrs, name);
  if (!scheme) Fail({"it needs the attribute ", name});
  return *scheme;
}

// It covers all inputs, so has no "original".
class ByteArithmetic final : public TunedKernel {
 public:
  ByteArithmetic(Attributes& attrs, bool multiplies)
      : multiplies_(multiplies), table_(ByteTable::Read(attrs)) {
    const ByteScheme a = RequiredScheme(attrs, kInputSchemeAttribute);
    const ByteScheme b = RequiredScheme(attrs, kSecondSchemeAttribute);
    const ByteScheme y = RequiredScheme(attrs, kResultSchemeAttribute);
    a_type_ = a.type();
    b_type_ = b.type();
    y_type_ = table_ ? table_->type() : y.type();
    formula_.a_flip = a.flip;
    formula_.b_flip = b.flip;
    formula_.range = y.Range(Activation::Read(attrs));
    if (attrs.Bool(kRoundsLastAttribute, false)) {
      formula_.offset = static_cast<float>(y.zero);
      formula_.range = {0, 255, y.flip};
    }
    const auto a_zero = static_cast<float>(a.zero);
    const auto b_zero = static_cast<float>(b.zero);
    formula_.a_term = multiplies ? a_zero : a.scale / y.scale;
    formula_.b_term = multiplies ? b_zero : b.scale / y.scale;
    formula_.factor = a.scale * b.scale / y.scale;
    if (!multiplies) formula_.offset -= formula_.a_term * a_zero + formula_.b_term * b_zero;
  }

 private:
  bool CoversAllInputs() const override { return true; }

  bool TryRun(RuntimeContext& rt) override {
    RequireType(rt.Input(0), a_type_, "the first quantized input");
    RequireType(rt.Input(1), b_type_, "the second quantized input");
    const auto* a = static_cast<const uint8_t*>(rt.Input(0).bytes());
    const auto* b = static_cast<const uint8_t*>(rt.Input(1).bytes());
    const Broadcast broadcast(rt.Input(0).shape(), rt.Input(1).shape());
    Tensor& result = rt.OutputInPlace(0, y_type_, broadcast.shape());
    if (result.empty()) return true;
    auto* const combine = ONNXLIGHT_DISPATCH(CombiningFunction)(
        multiplies_, (formula_.a_flip | formula_.b_flip) != 0);
    auto* codes = static_cast<uint8_t*>(result.mutable_bytes());
    broadcast.Run(rt, [&](const Broadcast::Block& block) {
      uint8_t* y = codes + block.first;
      combine(formula_, a, b, y, block);
      if (table_) table_->Apply(y, y, block.rows * block.length);
    });
    return true;
  }

  bool multiplies_;
  std::optional<ByteTable> table_;
  ByteFormula formula_ = {};
  DataType a_type_;
  DataType b_type_;
  DataType y_type_;
};

template <bool kMultiplies>
TunedKernel* MakeByteArithmetic(Attributes& attrs, RuntimeContext& /*rt*/) {
  return new ByteArithmetic(attrs, kMultiplies);
}

}  // namespace

void RegisterByteArithmetic(Backend& backend) {
  RegisterFused(backend, "ByteAdd", MakeByteArithmetic<false>);
  RegisterFused(backend, "ByteMul", MakeByteArithmetic<true>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
#endif
