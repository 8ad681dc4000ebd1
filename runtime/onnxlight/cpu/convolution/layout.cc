#include "onnxlight/cpu/convolution/layout.h"

#include <algorithm>

#include "onnxlight/cpu/support/transpose.h"
#include "onnxlight/kernels/toolkit/arguments.h"

namespace ONNX_LIGHT_NAMESPACE::cpu {
namespace {

using namespace onnx_kernels;

void InterleaveColors(const float* __restrict from, int64_t stride, float* __restrict to,
                      int64_t count) {
  for (int64_t i = 0; i < count; ++i) {
    to[3 * i] = from[i];
    to[3 * i + 1] = from[stride + i];
    to[3 * i + 2] = from[2 * stride + i];
  }
}

// Transposes each image as a matrix, in parts of its longer side.
Tensor Transposed(RuntimeContext& rt, const Tensor& x, int64_t rows, int64_t columns,
                  const Shape& shape) {
  if (rows == 1 || columns == 1 || x.empty()) return x.Reshaped(shape);
  Tensor y = rt.Allocate(kFloat, shape);
  constexpr int64_t kPart = 256;
  const int64_t parts = CeilDiv(std::max(rows, columns), kPart);
  const auto cost = static_cast<double>(rows * columns) / static_cast<double>(parts) / 2;
  rt.ParallelFor(x.dim(0) * parts, cost, [&](int64_t begin, int64_t end) {
    for (int64_t task = begin; task < end; ++task) {
      const float* from = x.Data<float>() + task / parts * rows * columns;
      float* to = y.MutableData<float>() + task / parts * rows * columns;
      const int64_t first = task % parts * kPart;
      const int64_t count = std::min(kPart, std::max(rows, columns) - first);
      if (rows > columns) {
        TransposeMatrix(from + first * columns, columns, to + first, rows, count, columns);
      } else if (rows == 3) {
        InterleaveColors(from + first, columns, to + first * rows, count);
      } else {
        TransposeMatrix(from + first, columns, to + first * rows, rows, rows, count);
      }
    }
  });
  return y;
}

}  // namespace

Shape ChannelsLast(Shape planar) {
  std::rotate(planar.begin() + 1, planar.begin() + 2, planar.end());
  return planar;
}

Shape Planar(Shape channels_last) {
  std::rotate(channels_last.begin() + 1, channels_last.end() - 1, channels_last.end());
  return channels_last;
}

Tensor ChannelsLast(RuntimeContext& rt, const Tensor& planar) {
  const Shape& shape = planar.shape();
  return Transposed(rt, planar, shape[1], shape.Product(2, shape.rank()), ChannelsLast(shape));
}

Tensor Planar(RuntimeContext& rt, const Tensor& channels_last) {
  const Shape& shape = channels_last.shape();
  return Transposed(rt, channels_last, shape.Product(1, shape.rank() - 1), shape.back(),
                    Planar(shape));
}

}  // namespace ONNX_LIGHT_NAMESPACE::cpu
