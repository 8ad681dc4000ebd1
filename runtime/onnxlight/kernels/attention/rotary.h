#pragma once

#include <cstdint>

#include "onnxlight/kernels/toolkit/types.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// Turns pairs of features by angles that depend on their token.
struct Rotation {
  // `x` is [batch, heads, length, size], and `positions`, int64 [batch, length], picks the rows of
  // the tables. Features past twice the tables' width stay. The result has the type of x.
  Tensor Apply(RuntimeContext& rt, const Tensor& x, const Tensor& positions) const;
  // The same for an input of rank 4, or of rank 3 with that many heads. `features` is the count
  // that the node says are turned, or 0 for all.
  Tensor ApplyToInput(RuntimeContext& rt, const Tensor& x, const Tensor& positions, int64_t heads,
                      int64_t features) const;

  // Both are [rows, pairs].
  Tensor cosines;
  Tensor sines;
  bool interleaved;  // A pair is two neighbours, and not one feature from each half.
};

// int64 [batch, length], with position(item, token) as its elements.
Tensor MakePositions(RuntimeContext& rt, int64_t batch, int64_t length,
                     utils::FunctionRef<int64_t(int64_t item, int64_t token)> position);

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
