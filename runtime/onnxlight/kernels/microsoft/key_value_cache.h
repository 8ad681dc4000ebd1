// The cache of keys or values, [batch, heads, capacity, size], of the attentions with grouped
// heads.
#pragma once

#include <cstdint>
#include <vector>

#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// For each item of a batch, the rows of the cache at which the tokens of this step lie.
using CacheSteps = std::vector<IndexRange>;

// The rows of `past` before each step, then `recent`, then zeros. It has at least `total` rows.
Tensor UpdatedCache(RuntimeContext& rt, const Tensor* past, const Tensor& recent,
                    const CacheSteps& steps, int64_t total, const char* what);

// Those rows of each item, moved to the front of a cache of that capacity, which they fit.
Tensor KeptRows(RuntimeContext& rt, const Tensor& cache, const CacheSteps& rows, int64_t capacity);

// Codes of 8 bits in int8, or of 4 bits that are offset by 8 and paired in uint8.
struct CacheCodes {
  // `x` is real, and the result of Decode is float.
  Tensor Encode(RuntimeContext& rt, const Tensor& x) const;
  Tensor Decode(RuntimeContext& rt, const Tensor& codes) const;

  int64_t bits;
  Tensor scales;  // Float; one, or [heads, 1, size].
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
