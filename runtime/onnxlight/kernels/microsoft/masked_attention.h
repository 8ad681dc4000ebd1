// The attention with a padding mask that Attention, MultiHeadAttention and their kin share.
#pragma once

#include <optional>

#include "onnxlight/kernels/attention/dot_product.h"

namespace ONNX_LIGHT_NAMESPACE::onnx_kernels {

class ONNX_LIGHT_KERNELS_API MaskedAttention {
 public:
  struct Operands {
    // Each is [batch, heads, length, size]. The first `past` keys come before the first query.
    Tensor query, key, value;
    int64_t past = 0;
    const Tensor* mask = nullptr;  // In any of the forms that the operators list.
    const Tensor* bias = nullptr;
    bool keeps_scores = false;
  };

  // What the mask and the order of the tokens hide.
  struct ONNX_LIGHT_KERNELS_API Masking {
    IndexRange KeysOf(int64_t query) const;

    Shape scores;  // [batch, heads, queries, keys]
    int64_t past;
    std::optional<Tensor> bias;
    bool skips_future;
  };

  // Reads num_heads, scale, mask_filter_value and unidirectional.
  explicit MaskedAttention(Attributes& attrs);

  int64_t heads() const { return heads_; }
  std::optional<float> scale() const { return scale_; }
  // `mask` may be null.
  Masking MaskingOf(RuntimeContext& rt, const Shape& scores, int64_t past, const Tensor* mask,
                    bool keeps_scores) const;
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
