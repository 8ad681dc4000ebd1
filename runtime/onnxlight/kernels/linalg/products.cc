// MatMul and Gemm.
#include <utility>

#include "onnxlight/kernels/linalg/linalg.h"
#include "onnxlight/kernels/toolkit/arithmetic.h"
#include "onnxlight/kernels/toolkit/matrix.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

void MatMul(RuntimeContext& rt) {
  const Tensor& a = rt.Input(0);
  RequireType(rt.Input(1), a.type(), "B");
  SetOutputAs(rt, 0, MatrixProduct(rt, a, rt.Input(1)), a.type());
}

// alpha * product + beta * bias. Integers stay exact if both factors are whole.
template <class T>
T Blend(float alpha, T product, float beta, T bias) {
  if constexpr (std::is_floating_point_v<T>) {
    return alpha * product + beta * bias;
  } else {
    const auto whole_alpha = NumberCast<int64_t>(alpha);
    const auto whole_beta = NumberCast<int64_t>(beta);
    if (static_cast<float>(whole_alpha) == alpha && static_cast<float>(whole_beta) == beta) {
      return Plus(Times(static_cast<T>(whole_alpha), product),
                  Times(static_cast<T>(whole_beta), bias));
    }
    return NumberCast<T>(alpha * static_cast<double>(product) + beta * static_cast<double>(bias));
  }
}

class Gemm final : public KernelBase {
 public:
  Gemm(Attributes& attrs, int opset)
      : alpha_(attrs.Float("alpha", 1)),
        beta_(attrs.Float("beta", 1)),
        transposes_a_(attrs.Bool("transA", false)),
        transposes_b_(attrs.Bool("transB", false)),
        takes_any_rank_(opset >= 29) {
    if (opset < 7) attrs.Ignore("broadcast");
  }

  void Run(RuntimeContext& rt) override {
    // Before any rank was allowed, onnxruntime took a vector for one row.
    const Tensor& given = rt.Input(0);
    const bool is_row = !takes_any_rank_ && given.rank() == 1;
    const Tensor a = is_row ? given.Reshaped({1, given.size()}) : given;
    const Tensor& b = rt.Input(1);
    if (!takes_any_rank_) RequireRank(a, 2, "A");
    Require(a.rank() > 0, {"A is a scalar"});
    RequireRank(b, 2, "B");
    RequireType(b, a.type(), "B");
    const bool transposes_a = transposes_a_ && a.rank() > 1;
    Shape shape = a.shape();
    if (transposes_a) std::swap(shape[a.rank() - 2], shape[a.rank() - 1]);
    const int64_t b_rows = b.dim(transposes_b_ ? 1 : 0);
    const int64_t n = b.dim(transposes_b_ ? 0 : 1);
    const int64_t k = std::exchange(shape[a.rank() - 1], n);
    Require(k == b_rows, {"the inner dimensions differ: ", k, " and ", b_rows});
    Dispatch(Reals::With<int32_t, int64_t, uint32_t, uint64_t>(), a.type(), [&]<class T>() {
      const Tensor wide_a = Convert(rt, a, kTypeOf<T>);
      const Tensor wide_b = InputAs<T>(rt, 1);
      Tensor y = rt.Zeros(kTypeOf<T>, shape);
      // Unless they are transposed, all rows of A make one matrix.
      const int64_t rows = y.empty() || k == 0 ? 0 : y.size() / n;
      const int64_t m = transposes_a ? a.dim(-1) : rows;
      for (int64_t row = 0; row < rows; row += m) {
        AddProduct(rt, m, n, k, View<T>(wide_a, row * k, transposes_a),
                   View<T>(wide_b, 0, transposes_b_), y.MutableData<T>() + row * n, n);
      }
      ScaleAndAddBias<T>(rt, y);
      SetOutputAs(rt, 0, y, a.type());
    });
  }

 private:
  template <class T>
  static MatrixView<T> View(const Tensor& x, int64_t first, bool transposed) {
    const MatrixView<T> view{x.Data<T>() + first, x.dim(-1)};
    return transposed ? view.Transposed() : view;
  }

  template <class T>
  void ScaleAndAddBias(RuntimeContext& rt, Tensor& y) const {
    // As in BLAS, a beta of 0 hides even a NaN.
    if (!rt.HasInput(2) || beta_ == 0) {
      if (alpha_ == 1) return;
      for (T& value : y.MutableValues<T>()) value = Blend(alpha_, value, 0, T{0});
      return;
    }
    RequireType(rt.Input(2), rt.Input(0).type(), "C");
    const Tensor c = InputAs<T>(rt, 2);
    const Shape strides = BroadcastStrides(c.shape(), y.shape());
    if (y.empty()) return;
    const StridedLoop walk(y.shape(), {StridesOf(y.shape()), strides});
    walk.Run(0, walk.size(), [&](const StridedLoop::Offsets& at, int64_t count) {
      const float alpha = alpha_;
      const float beta = beta_;
      const int64_t step = walk.step(1);
      T* row = y.MutableData<T>() + at[0];
      const T* bias = c.Data<T>() + at[1];
      for (int64_t j = 0; j < count; ++j) row[j] = Blend(alpha, row[j], beta, bias[j * step]);
    });
  }

  float alpha_;
  float beta_;
  bool transposes_a_;
  bool transposes_b_;
  bool takes_any_rank_;
};

}  // namespace

void RegisterProductKernels() {
  Register("MatMul", {2, 2}, MatMul);
  Register<Gemm>("Gemm", {2, 3});
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
