#pragma once

#include <cstdint>
#include <optional>

#include "onnxlight/kernels/convolution/window.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

// 1 / sqrt(size), where no scale is given.
ONNX_LIGHT_KERNELS_API double ScaleOrDefault(std::optional<float> scale, int64_t size);

// Scaled dot-product attention, a block of queries at a time, so that memory grows with the length
// and not with its square. A query that may attend to no key gives zeros.
struct DotProductAttention {
  enum class Stage : uint8_t { kProduct, kCapped, kMasked, kProbabilities };

  // Both have the widened type.
  struct Result {
    Tensor y;       // [batch, heads, queries, value size]
    Tensor scores;  // [batch, heads, queries, keys], if a stage is kept.
  };

  // The keys that a query may attend to. The range is cut to the keys that there are.
  using Visibility = utils::FunctionRef<IndexRange(int64_t item, int64_t query)>;

  // The tensors are [batch, heads, length, size].
  Result Apply(RuntimeContext& rt, const Tensor& query, const Tensor& key, const Tensor& value,
               Visibility visible) const;

  std::optional<float> scale;
  float softcap = 0;
  // Added to the scores. All axes but the last are broadcast; keys past its end are hidden.
  std::optional<Tensor> bias;
  // For each head, a score that takes part in the softmax and has no value.
  std::optional<Tensor> sinks;
  std::optional<Stage> kept_stage;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
