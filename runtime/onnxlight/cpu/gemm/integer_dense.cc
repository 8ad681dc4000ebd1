#include <algorithm>
#include <optional>

#include "onnxlight/cpu/gemm/epilogue.h"
#include "onnxlight/cpu/gemm/integer_gemm.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The inputs of MatMulInteger; then, for a float result, two factors and two terms.
enum Input : uint8_t { kA, kB, kZeroOfA, kZeroOfB, kScale, kOtherScale, kFirstTerm, kSecondTerm };

bool IsByte(DataType type) { return type == kUint8 || type == kInt8; }
bool IsByteMatrix(const Tensor& b) { return IsByte(b.type()) && b.rank() == 2 && !b.empty(); }

// Whether it is missing, or has that type and one element, or one for each of `columns`.
bool IsUniformOrPerColumn(const Tensor* x, DataType type, int64_t columns) {
  return x == nullptr ||
         (x->type() == type && x->rank() <= 1 && (x->size() == 1 || x->size() == columns));
}

Tensor ScalesOfColumns(RuntimeContext& rt, int64_t n) {
  Tensor scales = rt.Allocate(kFloat, {n});
  auto* to = scales.MutableData<float>();
  std::fill_n(to, n, 1.0F);
  for (const int input : {kScale, kOtherScale}) {
    if (!rt.HasInput(input)) continue;
    const auto* from = rt.Input(input).Data<float>();
    if (rt.Input(input).size() == n) {
      for (int64_t j = 0; j < n; ++j) to[j] *= from[j];
    } else {
      for (int64_t j = 0; j < n; ++j) to[j] *= *from;
    }
  }
  return scales;
}

class IntegerDense final : public TunedKernel {
 public:
  IntegerDense(Attributes& attrs, RuntimeContext& rt) : activation_(Activation::Read(attrs)) {
    const Tensor* b = rt.ConstantInput(kB);
    if (b == nullptr || !IsByteMatrix(*b)) return;
    const size_t bytes = PackedIntegers::BytesFor(b->dim(0), b->dim(1));
    packed_.emplace(rt, Packing{{kB}, "integer matrix", bytes}, Pack);
    Release(rt, kB);
  }

 private:
  static PackedIntegers Pack(RuntimeContext& /*rt*/, const Tensors& sources) {
    return {sources[0], nullptr};
  }

  Tensor Restore(RuntimeContext& rt, int /*input*/) const override {
    return packed_ ? packed_->Get(rt, Pack)->Unpacked(rt) : Tensor();
  }

  bool TryRun(RuntimeContext& rt) override {
    if (packed_) return RunWith(rt, *packed_->Get(rt, Pack));
    return IsByteMatrix(rt.Input(kB)) && RunWith(rt, PackedIntegers(rt.Input(kB), &rt));
  }

  bool RunWith(RuntimeContext& rt, const PackedIntegers& b) const {
    const Tensor& a = rt.Input(kA);
    const Tensor* a_zero = rt.OptionalInput(kZeroOfA);
    if (!IsByte(a.type()) || a.rank() == 0 || a.empty() || a.dim(-1) != b.k ||
        !IsUniformOrPerColumn(a_zero, a.type(), 1) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kZeroOfB), b.type, b.n) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kScale), kFloat, b.n) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kOtherScale), kFloat, b.n)) {
      return false;
    }
    for (const int term : {kFirstTerm, kSecondTerm}) {
      if (rt.HasInput(term) && rt.Input(term).type() != kFloat) return false;
    }
    Shape shape = a.shape();
    shape[shape.rank() - 1] = b.n;
    Tensor y = rt.Allocate(rt.HasInput(kScale) ? kFloat : kInt32, shape);
    const Tensor b_zeros =
        PackedIntegers::ColumnZeros(b.type, b.n, rt.OptionalInput(kZeroOfB), &rt);
    IntegerProduct product{
        .m = a.size() / b.k,
        .a = static_cast<const uint8_t*>(a.bytes()),
        .a_is_signed = a.type() == kInt8,
        .a_zero = a_zero != nullptr ? static_cast<int32_t>(ReadInt(*a_zero, "a_zero_point")) : 0,
        .b = &b,
        .b_zeros = b_zeros.empty() ? nullptr : b_zeros.Data<int32_t>(),
        .c = y.mutable_bytes()};
    Tensor scales;
    Epilogue epilogue(rt, kFirstTerm, activation_);
    if (y.type() == kFloat) {
      scales = ScalesOfColumns(rt, b.n);
      product.scales = scales.Data<float>();
      epilogue.Join(shape, product);
    }
    Multiply(rt, product);
    rt.SetOutput(0, epilogue.Finish(rt, std::move(y)));
    return true;
  }

  Activation activation_;
  std::optional<Repackable<PackedIntegers>> packed_;
};

}  // namespace

void RegisterIntegerDense(Backend& backend) {
  Replace(backend, "MatMulInteger", Make<IntegerDense>);
  RegisterFused(backend, "IntegerDense", Make<IntegerDense>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
