#include <optional>

#include "onnxlight/cpu/gemm/epilogue.h"
#include "onnxlight/cpu/gemm/operators.h"
#include "onnxlight/cpu/gemm/packed_matrix.h"
#include "onnxlight/cpu/support/repackable.h"
#include "onnxlight/cpu/support/transpose.h"
#include "onnxlight/cpu/support/tuned_kernel.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

// For a right factor of more than two axes. Neither factor is empty.
bool MultiplyBatches(RuntimeContext& rt) {
  const Tensor& a = rt.Input(0);
  const Tensor& b = rt.Input(1);
  if (a.rank() < 2 || a.empty() || a.dim(-1) != b.dim(-2)) return false;
  const Shape a_batch = a.shape().Slice(0, a.rank() - 2);
  const Shape b_batch = b.shape().Slice(0, b.rank() - 2);
  const Shape batch = BroadcastShapes(a_batch, b_batch);
  const Shape a_strides = BroadcastStrides(a_batch, batch);
  const Shape b_strides = BroadcastStrides(b_batch, batch);
  const int64_t m = a.dim(-2);
  const int64_t n = b.dim(-1);
  const int64_t k = a.dim(-1);
  Shape shape = batch;
  shape.append(Shape{m, n});
  Tensor y = rt.Allocate(kFloat, shape);
  const FloatInput left(rt, &a);
  const FloatInput right(rt, &b);
  const auto product_at = [&](int64_t index) {
    Product p{
        .m = m,
        .n = n,
        .k = k,
        .a = left.data(),
        .a_stride = k,
        .b = {right.data(), n == 1 ? RightMatrix::kColumns : RightMatrix::kRows, n == 1 ? k : n},
        .c = y.MutableData<float>() + index * m * n,
        .c_stride = n};
    for (int axis = batch.rank() - 1; index != 0; index /= batch[axis--]) {
      p.a += index % batch[axis] * a_strides[axis] * m * k;
      p.b.data += index % batch[axis] * b_strides[axis] * k * n;
    }
    return p;
  };
  const int64_t count = y.size() / (m * n);
  const double cost = static_cast<double>(m + 4) * static_cast<double>(n * k) / 16 + 64;
  if (cost > 1e7 || (cost > 3e4 && count < 4 * rt.num_threads())) {
    for (int64_t i = 0; i < count; ++i) Multiply(rt, product_at(i));
  } else {
    rt.ParallelFor(count, cost, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) Multiply(product_at(i));
    });
  }
  SetFloatOutput(rt, std::move(y), a.type());
  return true;
}

bool AddPlainProduct(RuntimeContext& rt, const ProductRequest& request) {
  const ProductRequest::Factor& b = request.b;
  if (request.a.column_stride != 1 || (b.column_stride != 1 && b.row_stride != 1)) return false;
  const RightMatrix right = b.column_stride == 1
                                ? RightMatrix{b.data, RightMatrix::kRows, b.row_stride}
                                : RightMatrix{b.data, RightMatrix::kColumns, b.column_stride};
  Multiply(rt, {.m = request.m,
                .n = request.n,
                .k = request.k,
                .a = request.a.data,
                .a_stride = request.a.row_stride,
                .b = right,
                .c = request.c,
                .c_stride = request.c_row_stride,
                .addend = request.c,
                .addend_stride = request.c_row_stride});
  return true;
}

// Its inputs are the two factors, and up to two terms to add.
class Dense final : public TunedKernel {
 public:
  Dense(Attributes& attrs, RuntimeContext& rt, bool is_gemm, bool takes_any_rank = true)
      : is_gemm_(is_gemm),
        transposes_a_(attrs.Bool("transA", false)),
        needs_matrix_(transposes_a_ || !takes_any_rank),
        transposes_b_(attrs.Bool("transB", false)),
        alpha_(attrs.Float("alpha", 1)),
        activation_(Activation::Read(attrs)) {
    attrs.Ignore("beta");  // It is 1, or has no term to scale.
    const bool widens = attrs.Bool(kWidensAttribute, false);
    const std::optional<StoredWeights> b = StoredWeights::Of(attrs, rt, 1);
    if (!b || !IsFloatOrHalf(b->type()) || b->shape().rank() != 2 || b->shape().ElementCount() == 0)
      return;
    // A single column would be padded to a whole vector.
    const int64_t n = b->shape()[transposes_b_ ? 0 : 1];
    if (n == 1 && !b->is_bytes() && !widens) return;
    weights_ = {.type = widens ? kFloat : b->type(), .k = b->shape().ElementCount() / n, .n = n};
    weights_->packed = PackedMatrix::For(rt, 1, *b, transposes_b_);
    if (!weights_->packed.is_permanent()) weights_->stored = b;
    Release(rt, 1);
  }

 private:
  // A right factor that is constant.
  struct Weights {
    DataType type;  // Of the other inputs.
    int64_t k;
    int64_t n;
    PackedForm<PackedMatrix> packed = {};
    std::optional<StoredWeights> stored = {};  // Unless the packed form is permanent.
  };

  Tensor Restore(RuntimeContext& rt, int /*input*/) const override {
    if (!weights_) return {};
    const std::optional<StoredWeights>& stored = weights_->stored;
    return stored ? stored->Read(rt, 0, stored->shape()) : weights_->packed.Get()->Unpacked(rt);
  }

  bool HasOneFloatType(const RuntimeContext& rt) const {
    const DataType type = rt.Input(0).type();
    for (const int term : {2, 3}) {
      if (rt.HasInput(term) && rt.Input(term).type() != type) return false;
    }
    return IsFloatOrHalf(type) && type == (weights_ ? weights_->type : rt.Input(1).type());
  }

  bool TryRun(RuntimeContext& rt) override {
    const Tensor& a = rt.Input(0);
    if (!HasOneFloatType(rt) || a.rank() == 0 || (needs_matrix_ && a.rank() != 2)) return false;
    if (weights_) return RunWith(rt, {.n = weights_->n, .k = weights_->k});
    const Tensor& b = rt.Input(1);
    if (b.empty() || b.rank() < 2) return false;
    if (b.rank() > 2) return !is_gemm_ && rt.input_count() == 2 && MultiplyBatches(rt);
    const FloatInput right(rt, &b);
    Product product{.n = b.dim(transposes_b_ ? 0 : 1), .k = b.dim(transposes_b_ ? 1 : 0)};
    product.b = transposes_b_ || product.n == 1
                    ? RightMatrix{right.data(), RightMatrix::kColumns, product.k}
                    : RightMatrix{right.data(), RightMatrix::kRows, product.n};
    return RunWith(rt, product);
  }

  void MultiplyByWeights(RuntimeContext& rt, const Weights& weights, Product product) const {
    if (const std::shared_ptr<const PackedMatrix> packed = weights.packed.Get()) {
      product.b = packed->view();
      Multiply(rt, product);
    } else if (weights.stored) {
      CountFallback(rt, kNoRoomToPack);
      MultiplyUnpacked(rt, *weights.stored, transposes_b_, product);
    }
  }

  // The product has its right factor, unless that is constant.
  bool RunWith(RuntimeContext& rt, Product product) const {
    const Tensor& a = rt.Input(0);
    if (a.dim(transposes_a_ ? 0 : -1) != product.k) return false;
    product.m = a.size() / product.k;
    Shape shape = transposes_a_ ? Shape{product.m, 0} : a.shape();
    shape[shape.rank() - 1] = product.n;
    if (is_gemm_ && rt.HasInput(2) && !BroadcastsTo(rt.Input(2).shape(), shape)) return false;

    const FloatInput left(rt, &a);
    product.a = left.data();
    Tensor transposed;
    if (transposes_a_ && product.m != 0) {
      transposed = rt.Allocate(kFloat, {product.m, product.k});
      TransposeMatrix(product.a, product.m, transposed.MutableData<float>(), product.k, product.k,
                      product.m);
      product.a = transposed.Data<float>();
    }
    Tensor y = rt.Allocate(kFloat, shape);
    product.a_stride = product.k;
    product.c = y.MutableData<float>();
    product.c_stride = product.n;
    product.alpha = alpha_;
    Epilogue epilogue(rt, 2, activation_);
    epilogue.Join(shape, product);
    if (product.m != 0 && weights_) MultiplyByWeights(rt, *weights_, product);
    if (product.m != 0 && !weights_) Multiply(rt, product);
    SetFloatOutput(rt, epilogue.Finish(rt, std::move(y)), a.type());
    return true;
  }

  bool is_gemm_;
  bool transposes_a_;
  bool needs_matrix_;  // As its left factor.
  bool transposes_b_;
  float alpha_;
  Activation activation_;
  std::optional<Weights> weights_;
};

}  // namespace

void RegisterDense(Backend& backend) {
  backend.add_product = AddPlainProduct;
  Replace(backend, "MatMul", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    return new Dense(attrs, rt, false);
  });
  Replace(backend, "Gemm", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    if (attrs.input_count() > 2 && attrs.Float("beta", 1) != 1) return Decline(rt, "beta is not 1");
    if (!attrs.Bool("broadcast", false) && rt.opset() < 7) {
      return Decline(rt, "before opset 7, C does not broadcast");
    }
    return new Dense(attrs, rt, true, rt.opset() >= 29);
  });
  RegisterFused(backend, "Dense", [](Attributes& attrs, RuntimeContext& rt) -> TunedKernel* {
    return new Dense(attrs, rt, attrs.Bool("is_gemm", false), attrs.Bool("any_rank", true));
  });
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
