#include <algorithm>
#include <array>
#include <functional>
#include <optional>

#include "onnxlight/cpu/convolution/integer_windows.h"
#include "onnxlight/cpu/gemm/epilogue.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// The inputs of MatMulInteger; then, for a float result, two factors and two terms.
enum Input : uint8_t { kA, kB, kZeroOfA, kZeroOfB, kScale, kOtherScale, kFirstTerm, kSecondTerm };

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
  IntegerDense(Attributes& attrs, RuntimeContext& rt)
      : is_gemm_(attrs.Bool("is_gemm", false)),
        is_transposed_(attrs.Bool("transB", false)),
        activation_(Activation::Read(attrs)),
        scheme_(ByteScheme::Read(attrs, kResultSchemeAttribute)) {
    const Tensor* b = rt.ConstantInput(kB);
    if (b == nullptr || !IsByteMatrix(*b)) return;
    const IntegerShape shape{.columns = b->dim(is_transposed_ ? 0 : 1),
                             .run_length = b->dim(is_transposed_ ? 1 : 0)};
    const char* form = is_transposed_ ? "transposed integer matrix" : "integer matrix";
    packed_.emplace(rt, Packing{{kB}, form, shape.bytes()},
                    std::bind_front(&IntegerDense::Pack, this));
    Release(rt, kB);
  }

 private:
  PackedIntegers Pack(RuntimeContext& /*rt*/, const Tensors& sources) const {
    return PackedIntegers::OfMatrix(sources[0], is_transposed_, nullptr);
  }

  Tensor Restore(RuntimeContext& rt, int /*input*/) const override {
    if (!packed_) return {};
    return packed_->Get(rt, std::bind_front(&IntegerDense::Pack, this))
        ->Unpacked(rt, is_transposed_);
  }

  bool TryRun(RuntimeContext& rt) override {
    if (packed_) return RunWith(rt, *packed_->Get(rt, std::bind_front(&IntegerDense::Pack, this)));
    const Tensor& b = rt.Input(kB);
    return IsByteMatrix(b) && RunWith(rt, PackedIntegers::OfMatrix(b, is_transposed_, &rt));
  }

  bool Covers(RuntimeContext& rt, const PackedIntegers& b) const {
    const Tensor& a = rt.Input(kA);
    const int64_t n = b.shape.columns;
    if (!IsByte(a.type()) || a.rank() == 0 || a.empty() || a.dim(-1) != b.shape.run_length ||
        (is_gemm_ && a.rank() != 2) || (scheme_ && !rt.HasInput(kScale)) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kZeroOfA), a.type(), 1) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kZeroOfB), b.type, n) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kScale), kFloat, n) ||
        !IsUniformOrPerColumn(rt.OptionalInput(kOtherScale), kFloat, n)) {
      return false;
    }
    return std::ranges::all_of(std::array{kFirstTerm, kSecondTerm}, [&](int term) {
      return !rt.HasInput(term) || rt.Input(term).type() == kFloat;
    });
  }

  bool RunWith(RuntimeContext& rt, const PackedIntegers& b) const {
    if (!Covers(rt, b)) return false;
    const Tensor& a = rt.Input(kA);
    const int64_t m = a.size() / a.dim(-1);
    const int64_t n = b.shape.columns;
    CodeImages rows{.codes = static_cast<const uint8_t*>(a.bytes()),
                    .flip = FlipOf(a.type()),
                    .zero = FlipOf(a.type()),
                    .batch = m,
                    .channels = a.dim(-1)};
    if (rt.HasInput(kZeroOfA)) {
      rows.zero += static_cast<int>(ReadInt(rt.Input(kZeroOfA), "a_zero_point"));
    }
    Shape shape = a.shape();
    shape[shape.rank() - 1] = n;
    IntegerResult result{.columns = n};
    Tensor scales;
    Epilogue epilogue(rt, kFirstTerm, activation_);
    if (rt.HasInput(kScale)) {
      scales = ScalesOfColumns(rt, n);
      result.scales = scales.Data<float>();
      epilogue.Join(shape, result);
      if (epilogue.is_joined()) result.scheme = scheme_;
    }
    Tensor y = rt.Allocate(result.type(), shape);
    result.y = y.mutable_bytes();
    const Tensor zeros = PackedIntegers::ColumnZeros(b.type, n, rt.OptionalInput(kZeroOfB), &rt);
    MultiplyWindows(rt, rows, b, zeros, result);
    y = epilogue.Finish(rt, std::move(y));
    rt.SetOutput(0, scheme_ && !result.scheme ? scheme_->Quantize(rt, y) : std::move(y));
    return true;
  }

  bool is_gemm_;
  bool is_transposed_;
  Activation activation_;
  std::optional<ByteScheme> scheme_;
  std::optional<Repackable<PackedIntegers>> packed_;
};

}  // namespace

void RegisterIntegerDense(Backend& backend) {
  Replace(backend, "MatMulInteger", Make<IntegerDense>);
  RegisterFused(backend, "IntegerDense", Make<IntegerDense>);
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
