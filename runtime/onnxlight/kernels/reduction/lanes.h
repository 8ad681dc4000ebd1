// What the operators that work along an axis share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "onnxlight/kernels/toolkit/toolkit.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// What sums and products of T are kept in.
template <class T>
using Accumulator = std::conditional_t<std::is_floating_point_v<T>, double, T>;

// Sums and products are computed on these. A narrower integer wraps alike when converted back.
using Summable = Reals::With<int64_t, uint64_t>;

inline DataType SummedAs(DataType type) {
  return IsInteger(type) && type != kUint64 ? kInt64 : Widened(type);
}

// A lane is the elements along the axis at one outer and inner index. Up to this many neighbouring
// lanes are walked together, so that memory is read in order and their state fits on the stack.
inline constexpr int64_t kTileWidth = 256;

struct Tile {
  int64_t offset;      // Of the first element of its first lane.
  int64_t first_lane;  // The place of that lane's result, if each has one.
  int64_t width;
};

// The tensor must have at least one lane.
inline void ForEachTile(RuntimeContext& rt, const AroundAxis& around,
                        utils::FunctionRef<void(Tile)> work) {
  const int64_t across = CeilDiv(around.inner, kTileWidth);
  const auto cost = static_cast<double>((around.length + 1) * std::min(around.inner, kTileWidth));
  rt.ParallelFor(around.outer * across, cost, [&](int64_t begin, int64_t end) {
    int64_t outer = begin / across;
    int64_t inner = begin % across * kTileWidth;
    for (int64_t i = begin; i < end; ++i) {
      work({outer * around.length * around.inner + inner, outer * around.inner + inner,
            std::min(kTileWidth, around.inner - inner)});
      inner += kTileWidth;
      if (inner >= around.inner) {
        inner = 0;
        ++outer;
      }
    }
  });
}

void RegisterReduceKernels();
void RegisterCumulativeKernels();
void RegisterSelectionKernels();

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
