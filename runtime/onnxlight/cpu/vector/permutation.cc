#include "onnxlight/cpu/vector/permutation.h"

#include <algorithm>

#include "onnxlight/cpu/support/transpose.h"
#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

struct PermutedAxis {
  int64_t size;
  int64_t from_stride;
  int64_t to_stride;
};

// The first axis is compact in the result, and the second in the input.
void TransposeMatrices(RuntimeContext& rt, const float* from, float* to, const PermutedAxis* axes,
                       int64_t size) {
  constexpr int64_t kBand = 64;
  const PermutedAxis rows = axes[0];
  const PermutedAxis columns = axes[1];
  const int64_t bands = CeilDiv(rows.size, kBand);
  const auto cost = static_cast<double>(std::min(rows.size, kBand) * columns.size) / 2;
  rt.ParallelFor(size / rows.size / columns.size * bands, cost, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const int64_t first = task % bands * kBand;
      const float* source = from + first * rows.from_stride;
      float* target = to + first;
      for (int64_t i = 2, rest = task / bands; rest != 0; rest /= axes[i++].size) {
        source += rest % axes[i].size * axes[i].from_stride;
        target += rest % axes[i].size * axes[i].to_stride;
      }
      TransposeMatrix(source, rows.from_stride, target, columns.to_stride,
                      std::min(kBand, rows.size - first), columns.size);
    }
  });
}

}  // namespace

Tensor Permuted(RuntimeContext& rt, const Tensor& x, const Shape& shape, const Shape& strides) {
  constexpr int kMostAxes = 8;
  // A smaller side fills no block of TransposeMatrix.
  constexpr int64_t kLeastSide = 8;
  if (x.size() < kLeastSide * kLeastSide || BitsOf(x.type()) != 32 || shape.rank() > kMostAxes) {
    return Compacted(rt, x, shape, {strides});
  }
  // From the innermost of the result outward, with those merged that stay neighbours.
  PermutedAxis axes[kMostAxes] = {};
  int count = 0;
  int64_t to_stride = 1;
  for (int i = shape.rank(); i-- > 0; to_stride *= shape[i]) {
    if (shape[i] == 1) continue;
    if (count != 0 && axes[count - 1].from_stride * axes[count - 1].size == strides[i]) {
      axes[count - 1].size *= shape[i];
    } else {
      axes[count++] = {shape[i], strides[i], to_stride};
    }
  }
  PermutedAxis& compact = *std::ranges::find(axes, 1, &PermutedAxis::from_stride);
  if (&compact == axes || std::min(compact.size, axes[0].size) < kLeastSide) {
    return Compacted(rt, x, shape, {strides});
  }
  std::swap(axes[1], compact);
  Tensor y = rt.Allocate(x.type(), shape);
  TransposeMatrices(rt, static_cast<const float*>(x.bytes()),
                    static_cast<float*>(y.mutable_bytes()), axes, x.size());
  return y;
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
