#include "onnxlight/kernels/toolkit/matrix.h"

#include <algorithm>

#include "onnxlight/core/backend.h"
#include "onnxlight/kernels/toolkit/arguments.h"
#include "onnxlight/kernels/toolkit/convert.h"
#include "onnxlight/kernels/toolkit/strided.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// A tile of the right matrix stays in the first-level cache while the rows of the left one pass.
constexpr int64_t kTileDepth = 128;
constexpr int64_t kTileWidth = 32;
constexpr int64_t kTileHeight = 256;

// Unsigned, so that integers wrap.
template <class T>
using Sum = typename std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>,
                                        std::type_identity<T>>::type;

template <class T>
void AddStrip(int64_t m, int64_t width, int64_t k, MatrixView<T> a, MatrixView<T> b, T* c,
              int64_t c_row_stride) {
  Sum<T> tile[kTileDepth][kTileWidth];
  for (int64_t start = 0; start < k; start += kTileDepth) {
    const int64_t depth = std::min(kTileDepth, k - start);
    for (int64_t p = 0; p < depth; ++p) {
      const T* row = b.data + (start + p) * b.row_stride;
      for (int64_t j = 0; j < width; ++j)
        tile[p][j] = static_cast<Sum<T>>(row[j * b.column_stride]);
      std::fill(tile[p] + width, tile[p] + kTileWidth, 0);
    }
    for (int64_t i = 0; i < m; ++i) {
      const T* row = a.data + i * a.row_stride + start * a.column_stride;
      Sum<T> sums[kTileWidth] = {};
      for (int64_t p = 0; p < depth; ++p) {
        const auto factor = static_cast<Sum<T>>(row[p * a.column_stride]);
        ONNX_LIGHT_UNROLL(8)
        for (int64_t j = 0; j < kTileWidth; ++j) sums[j] += factor * tile[p][j];
      }
      T* out = c + i * c_row_stride;
      for (int64_t j = 0; j < width; ++j)
        out[j] = static_cast<T>(static_cast<Sum<T>>(out[j]) + sums[j]);
    }
  }
}

bool AskBackends(RuntimeContext& rt, const ProductRequest& request) {
  for (const auto& backend : KernelSourcesOf(rt).backends) {
    if (backend->add_product && backend->add_product(rt, request)) return true;
  }
  return false;
}

MatrixView<float> ViewOfFactor(const ProductRequest::Factor& factor) {
  return {factor.data, factor.row_stride, factor.column_stride};
}

}  // namespace

void SetFloatProduct(FloatProductFn product) {
  Backend backend{.name = "SetFloatProduct"};
  RemoveDefaultBackend(backend.name);
  if (product == nullptr) return;
  backend.add_product = [product](RuntimeContext& rt, const ProductRequest& p) {
    return product(rt, p.m, p.n, p.k, ViewOfFactor(p.a), ViewOfFactor(p.b), p.c, p.c_row_stride);
  };
  AddDefaultBackend(std::make_shared<Backend>(std::move(backend)));
}

template <class T>
void AddProduct(RuntimeContext& rt, int64_t m, int64_t n, int64_t k, MatrixView<T> a,
                MatrixView<T> b, T* c, int64_t c_row_stride) {
  if (m == 0 || n == 0 || k == 0) return;
  if constexpr (std::is_same_v<T, float>) {
    const ProductRequest::Factor left{a.data, a.row_stride, a.column_stride};
    const ProductRequest::Factor right{b.data, b.row_stride, b.column_stride};
    if (AskBackends(rt, {m, n, k, left, right, c, c_row_stride})) return;
  }
  const int64_t strips = CeilDiv(n, kTileWidth);
  const double cost =
      static_cast<double>(std::min(m, kTileHeight) * kTileWidth) * static_cast<double>(k) / 4;
  rt.ParallelFor(CeilDiv(m, kTileHeight) * strips, cost, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t i = task / strips * kTileHeight;
      const int64_t j = task % strips * kTileWidth;
      AddStrip<T>(std::min(kTileHeight, m - i), std::min(kTileWidth, n - j), k,
                  {a.data + i * a.row_stride, a.row_stride, a.column_stride},
                  {b.data + j * b.column_stride, b.row_stride, b.column_stride},
                  c + i * c_row_stride + j, c_row_stride);
    }
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type cannot be in parentheses.
#define INSTANTIATE(T)                                                                \
  template void AddProduct(RuntimeContext&, int64_t, int64_t, int64_t, MatrixView<T>, \
                           MatrixView<T>, T*, int64_t)
// NOLINTEND(bugprone-macro-parentheses)
INSTANTIATE(float);
INSTANTIATE(double);
INSTANTIATE(int32_t);
INSTANTIATE(int64_t);
INSTANTIATE(uint32_t);
INSTANTIATE(uint64_t);

Tensor MatrixProduct(RuntimeContext& rt, const Tensor& a, const Tensor& b) {
  RequireType(b, a.type(), "the second factor");
  Require(a.rank() != 0 && b.rank() != 0, {"a factor is a scalar"});
  int64_t m = a.rank() == 1 ? 1 : a.dim(-2);
  const int64_t k = a.dim(-1);
  const int64_t n = b.rank() == 1 ? 1 : b.dim(-1);
  const int64_t b_rows = b.dim(b.rank() == 1 ? 0 : -2);
  Require(k == b_rows, {"the inner dimensions ", k, " and ", b_rows, " differ"});
  const Shape a_batch = a.shape().Slice(0, std::max(a.rank() - 2, 0));
  const Shape b_batch = b.shape().Slice(0, std::max(b.rank() - 2, 0));
  Shape batch = BroadcastShapes(a_batch, b_batch);
  Shape shape = batch;
  if (a.rank() != 1) shape.push_back(m);
  if (b.rank() != 1) shape.push_back(n);
  Tensor c = rt.Zeros(Widened(a.type()), shape);
  StridedLoop loop(batch, {BroadcastStrides(a_batch, batch), BroadcastStrides(b_batch, batch),
                           StridesOf(batch)});
  if (b_batch.ElementCount() == 1 && !c.empty()) {
    m = c.size() / n;
    loop = StridedLoop({}, {{}, {}, {}});
  }
  Dispatch(Reals::With<int32_t, int64_t, uint32_t, uint64_t>(), a.type(), [&]<class T>() {
    if (c.empty() || k == 0) return;
    const Tensor left = Convert(rt, a, kTypeOf<T>);
    const Tensor right = Convert(rt, b, kTypeOf<T>);
    const double cost = static_cast<double>(m * n) * static_cast<double>(k) / 4;
    loop.Run(rt, cost, [&](const StridedLoop::Offsets& at, int64_t count) {
      for (int64_t item = 0; item < count; ++item) {
        AddProduct<T>(rt, m, n, k, {left.Data<T>() + (at[0] + item * loop.step(0)) * m * k, k},
                      {right.Data<T>() + (at[1] + item * loop.step(1)) * k * n, n},
                      c.MutableData<T>() + (at[2] + item) * m * n, n);
      }
    });
  });
  return c;
}

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
