// The attention with a padding mask that Attention, MultiHeadAttention and their kin share.
#pragma once

#include <optional>

#include "onnxlight/kernels/attention/dot_product.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

class MaskedAttention {
 public:
  struct Operands {
    // Each is [batch, heads, length, size]. The first `past` keys come before the first query.
    Tensor query, key, value;
    int64_t past = 0;
    const Tensor* mask = nullptr;  // In any of the forms that the operators list.
    const Tensor* bias = nullptr;
    bool keeps_scores = false;
  };

  // Reads num_heads, scale, mask_filter_value and unidirectional.
  explicit MaskedAttention(Attributes& attrs);

  int64_t heads() const { return heads_; }
  // The heads of the result are merged.
  DotProductAttention::Result Apply(RuntimeContext& rt, const Operands& in) const;

 private:
  // `scores` is the shape [batch, heads, queries, keys].
  Tensor MaskAsBias(RuntimeContext& rt, const Tensor& mask, const Shape& scores) const;

  int64_t heads_;
  std::optional<float> scale_;
  float filter_value_;
  bool is_causal_;
};

}  // namespace ONNX_LIGHT_NAMESPACE::onnx_kernels
