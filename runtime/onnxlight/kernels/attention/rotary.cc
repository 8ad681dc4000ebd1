#include "onnxlight/kernels/attention/rotary.h"

#include <algorithm>

#include "onnxlight/kernels/attention/heads.h"
#include "onnxlight/kernels/attention/register.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {
namespace {

// As float [tokens, pairs]. Only these rows are widened, as a table may be far larger.
Tensor RowsAt(RuntimeContext& rt, const Tensor& table, const Tensor& positions) {
  const int64_t pairs = table.dim(1);
  Tensor rows = rt.Allocate(table.type(), {positions.size(), pairs});
  int64_t token = 0;
  for (const int64_t position : positions.Values<int64_t>()) {
    Require(position >= 0 && position < table.dim(0),
            {"position ", position, " is outside the ", table.dim(0), " rows of the cache"});
    CopyElements(table, position * pairs, rows, token++ * pairs, pairs);
  }
  return Convert(rt, rows, kFloat);
}

class RotaryEmbedding final : public KernelBase {
 public:
  explicit RotaryEmbedding(Attributes& attrs)
      : heads_(attrs.Int("num_heads", 0)),
        features_(attrs.Int("rotary_embedding_dim", 0)),
        interleaved_(attrs.Bool("interleaved", false)) {}

  void Run(RuntimeContext& rt) override {
    const Tensor& x = rt.Input(0);
    Require(x.rank() == 3 || x.rank() == 4, {"X has rank ", x.rank(), "; expected 3 or 4"});
    Rotation rotation{rt.Input(1), rt.Input(2), interleaved_};
    const Shape tokens{x.dim(0), x.dim(-2)};
    Tensor positions;
    if (rt.HasInput(3)) {
      positions = Expanded(rt, rt.Input(3), tokens);
    } else {
      // The tables have a row for each token.
      const Shape shape = rotation.cosines.shape();
      RequireRank(rotation.cosines, 3, "cos_cache");
      RequireShape(rotation.sines, shape, "sin_cache");
      const Shape steps = BroadcastStrides(shape.Slice(0, 2), tokens);
      positions = MakePositions(rt, tokens[0], tokens[1], [&](int64_t item, int64_t token) {
        return item * steps[0] + token * steps[1];
      });
      rotation.cosines = rotation.cosines.Reshaped({shape[0] * shape[1], shape[2]});
      rotation.sines = rotation.sines.Reshaped(rotation.cosines.shape());
    }
    rt.SetOutput(0, rotation.ApplyToInput(rt, x, positions, heads_, features_));
  }

 private:
  int64_t heads_;
  int64_t features_;
  bool interleaved_;
};

}  // namespace

Tensor MakePositions(RuntimeContext& rt, int64_t batch, int64_t length,
                     utils::FunctionRef<int64_t(int64_t item, int64_t token)> position) {
  Tensor positions = rt.Allocate(kInt64, {batch, length});
  auto* out = positions.MutableData<int64_t>();
  for (int64_t i = 0; i < positions.size(); ++i) out[i] = position(i / length, i % length);
  return positions;
}

Tensor Rotation::Apply(RuntimeContext& rt, const Tensor& x, const Tensor& positions) const {
  if (Widened(x.type()) != kFloat) FailType(x.type());
  RequireRank(cosines, 2, "cos_cache");
  RequireShape(sines, cosines.shape(), "sin_cache");
  RequireType(cosines, x.type(), "cos_cache");
  RequireType(sines, x.type(), "sin_cache");
  RequireType(positions, kInt64, "position_ids");
  const int64_t length = x.dim(2);
  const int64_t size = x.dim(3);
  const int64_t pairs = cosines.dim(1);
  RequireShape(positions, {x.dim(0), length}, "position_ids");
  Require(2 * pairs <= size, {"cos_cache turns ", 2 * pairs, " features; a head has ", size});
  if (x.empty()) return x;

  const Tensor cos_rows = RowsAt(rt, cosines, positions);
  const Tensor sin_rows = RowsAt(rt, sines, positions);
  const Tensor wide = Convert(rt, x, kFloat);
  Tensor y = rt.Allocate(kFloat, x.shape());
  const int64_t step = interleaved ? 2 : 1;
  const int64_t gap = interleaved ? 1 : pairs;
  const int64_t item_rows = x.dim(1) * length;
  rt.ParallelFor(x.size() / size, 3 * static_cast<double>(size), [&](int64_t begin, int64_t end) {
    for (int64_t row = begin; row < end; ++row) {
      const int64_t token = row / item_rows * length + row % length;
      const float* cos = cos_rows.Data<float>() + token * pairs;
      const float* sin = sin_rows.Data<float>() + token * pairs;
      const float* in = wide.Data<float>() + row * size;
      float* out = y.MutableData<float>() + row * size;
      for (int64_t i = 0; i < pairs; ++i) {
        const float real = in[i * step];
        const float imaginary = in[i * step + gap];
        out[i * step] = real * cos[i] - imaginary * sin[i];
        out[i * step + gap] = real * sin[i] + imaginary * cos[i];
      }
      std::copy(in + 2 * pairs, in + size, out + 2 * pairs);
    }
  });
  return Convert(rt, y, x.type());
}

Tensor Rotation::ApplyToInput(RuntimeContext& rt, const Tensor& x, const Tensor& positions,
                              int64_t heads, int64_t features) const {
  const Tensor split = x.rank() == 4 ? x : SplitHeads(rt, x, heads, "the input");
  if (features == 0) features = split.dim(3);
  RequireRank(cosines, 2, "cos_cache");
  Require(features == 2 * cosines.dim(1),
          {"cos_cache turns ", 2 * cosines.dim(1), " features; expected ", features});
  const Tensor y = Apply(rt, split, positions);
  return x.rank() == 4 ? y : MergeHeads(rt, y);
}

void RegisterRotaryEmbedding() { Register<RotaryEmbedding>("RotaryEmbedding", {3, 4}); }

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
